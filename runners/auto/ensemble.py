"""The fitted members of a classification, and their combiner, as one model."""

from dataclasses import dataclass

import numpy as np

from runners.algos.base import Embedding, NodeData, NodeModel, as_embedding
from runners.algos.graph_base import GraphModel, GraphOutput, classify
from runners.arrays import Array
from runners.auto.combiner import Combiner
from runners.graphs.graph_set import GraphSet
from runners.graphs.structure import node_roles
from runners.parallel import side_by_side
from runners.tasks.base import may_overlap
from runners.tasks.decision import Decision
from runners.tasks.predictors import NodeClassifier


def probabilities(decision: Decision, logits: Array, blank: Array | None = None) -> Array:
    return decision.probabilities(decision.calibrated(logits, blank)).astype(np.float32)


@dataclass(eq=False)
class NodeEnsemble(NodeModel):
    """The lists have an entry for each member. The vectors are those of the first that has any."""

    models: list[NodeModel]
    classifiers: list[NodeClassifier]
    decisions: list[Decision]
    combiner: Combiner

    def embed_nodes(self, data: NodeData) -> Embedding:
        def applied(place: int) -> tuple[Array, Array]:
            embedding, nodes = as_embedding(self.models[place], data), np.arange(data.graph.nodes)
            outputs = self.classifiers[place].applying(data).outputs(embedding, data.graph, nodes)
            return embedding.exported_vectors, probabilities(self.decisions[place], *outputs)

        safe = may_overlap(data.graph, *self.models)
        embedded, views = zip(*side_by_side(applied, range(len(self.models)), safe), strict=True)
        vectors = next((each for each in embedded if each.size), embedded[0])
        logits = self.combiner.logits(np.array(views), node_roles(data.graph))
        return Embedding(vectors, class_logits=logits)


@dataclass(eq=False)
class GraphEnsemble(GraphModel):
    """The lists have an entry for each member. The vectors are those of the first that has any."""

    models: list[object]
    decisions: list[Decision]
    combiner: Combiner

    def classify(self, graphs: GraphSet) -> GraphOutput:
        outputs = [classify(model, graphs, len(self.combiner.offsets)) for model in self.models]
        views = [probabilities(d, o.logits) for d, o in zip(self.decisions, outputs, strict=True)]
        vectors = next((each for each in outputs if each.vectors.size), outputs[0]).vectors
        return GraphOutput(self.combiner.logits(np.array(views), None), vectors)
