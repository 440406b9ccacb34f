"""Link prediction: rank hidden edges above pairs that are not edges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from runners.algos.base import Embedding, NodeAlgorithm, NodeData
from runners.arrays import Array, Params, random_stream
from runners.errors import InputError, unknown
from runners.graphs.graph import Graph
from runners.graphs.network import Network
from runners.graphs.profile import SubgraphRequest
from runners.graphs.sampling import Sampler
from runners.tasks.base import ExportOptions, Scores
from runners.tasks.export import node_columns, write_embeddings, write_table
from runners.tasks.link_scores import adamic_adar, degree_product, link_scores, score_factors
from runners.tasks.metrics import METRICS, metric_name, standard_error
from runners.tasks.model_file import save_model
from runners.tasks.negatives import draw_negatives
from runners.tasks.new_links import EXHAUSTIVE_NODES, best_new_links
from runners.tasks.node_problem import NodeProblem, checked_fit, require_node_inputs
from runners.tasks.splits import (
    Shares,
    Split,
    given_split,
    newest_split,
    random_split,
    require_enough,
)

DECODERS = ("auto", "dot", "context")
NEGATIVES = ("uniform", "degree_matched")
SUBGRAPH_VAL_SHARE = 0.2
FEWEST_SUBGRAPH_EDGES = 100


@dataclass
class LinkPrediction:
    metric: str | None = None
    val_share: float = 0.1
    test_share: float = 0.2
    split_file: str | None = None
    time_column: str | None = None
    decoder: str = "auto"
    negatives: str = "uniform"

    def __post_init__(self) -> None:
        self.metric = metric_name(self.metric, ("auc", "average_precision"))
        self.shares = Shares(self.val_share, self.test_share)
        if self.decoder not in DECODERS:
            raise unknown("task.decoder", self.decoder, DECODERS)
        if self.negatives not in NEGATIVES:
            raise unknown("task.negatives", self.negatives, NEGATIVES)
        if self.split_file is not None and self.time_column is not None:
            raise InputError("task.split_file and task.time_column each set the split. Give one.")

    def prepare(self, data: Any, algorithm: Any, seed: int) -> "NetworkLinks":
        require_node_inputs("link_prediction", data, algorithm)
        rng = random_stream(seed, "edge split")
        split = self._split(data, rng)
        split.require_all_parts("edges")
        # Weight that an edge gained later would tell training about the future.
        weights = None if self.time_column is None else data.first_seen.weights
        hidden = hide_edges(data.graph, split, self.negatives, rng, weights)
        if hidden is None:
            raise InputError(
                f"{data.name} is too dense for link prediction: there are too few pairs without "
                f"an edge to rank its {len(split.val) + len(split.test):,} held-out edges against."
            )
        return NetworkLinks(data, hidden, self, split.describe("edges"))

    def _split(self, network: Network, rng: np.random.Generator) -> Split:
        edges = np.arange(network.graph.edges)
        if self.split_file is not None:
            from runners.graphs.readers.splits import read_edge_split

            parts = read_edge_split(Path(self.split_file), network)
            return given_split(edges, parts, self.shares, rng)
        require_enough(len(edges), "edges")
        if self.time_column is None:
            return random_split(edges, self.val_share, self.test_share, rng)
        if network.first_seen is None:
            raise InputError(
                f"task.time_column needs an edge table with times, and {network.name} has none."
            )
        return newest_split(network.first_seen.times, self.shares)


@dataclass(frozen=True, eq=False)
class HiddenEdges:
    """The graph that training sees, and for each part its edges and as many non-edges."""

    training: Graph
    val: tuple[Array, Array]
    test: tuple[Array, Array]


def hide_edges(
    graph: Graph,
    split: Split,
    negatives: str,
    rng: np.random.Generator,
    weights: Array | None = None,
) -> HiddenEdges | None:
    pairs, own_weights = graph.edge_list()
    weights = own_weights if weights is None else weights
    training = graph.with_edges(pairs[split.train], weights[split.train])
    edges = pairs[np.concatenate([split.val, split.test])]
    degrees = training.degrees if negatives == "degree_matched" else None
    others = draw_negatives(graph, edges, rng, degrees)
    if others is None:
        return None
    end = len(split.val)
    return HiddenEdges(training, (edges[:end], others[:end]), (edges[end:], others[end:]))


class HeldOutLinks(NodeProblem):
    """Scores embeddings on the validation pairs. A subgraph needs no more than this."""

    def __init__(self, hidden: HiddenEdges, task: LinkPrediction) -> None:
        super().__init__(NodeData(hidden.training), str(task.metric))
        self.hidden, self.task = hidden, task

    def validate(self, embedding: Embedding) -> tuple[str, Scores]:
        """The decoder to use, and its validation score."""
        decoders = ["dot", "context"] if self.task.decoder == "auto" else [self.task.decoder]
        if embedding.context is None:
            decoders = ["dot"]
        metric = METRICS[self.metric]
        ranked = {name: _ranked(embedding, name, self.hidden.val) for name in decoders}
        values = {name: metric(*scores) for name, scores in ranked.items()}
        best = max(decoders, key=values.__getitem__)
        note = f"decoder {best}" if len(decoders) > 1 else ""
        return best, Scores(values[best], standard_error(metric, *ranked[best]), note=note)

    def score(self, embedding: Embedding) -> Scores:
        return self.validate(embedding)[1]


class NetworkLinks(HeldOutLinks):
    """The full graph."""

    def __init__(
        self, network: Network, hidden: HiddenEdges, task: LinkPrediction, split_line: str
    ) -> None:
        super().__init__(hidden, task)
        self.network, self.split_line = network, split_line

    def describe(self) -> list[str]:
        kind = self.task.negatives.replace("_", "-")
        return [self.split_line, f"each held-out edge is paired with a {kind} non-edge"]

    def score(self, embedding: Embedding) -> Scores:
        decoder, scores = self.validate(embedding)
        test = METRICS[self.metric](*_ranked(embedding, decoder, self.hidden.test))
        return replace(scores, test=test)

    def cut(self, requests: Sequence[SubgraphRequest], seed: int) -> list[HeldOutLinks | None]:
        return [
            None if nodes is None else self._within(nodes, random_stream(seed, "subgraph split", i))
            for i, nodes in enumerate(Sampler(self.graph, seed).sample(requests))
        ]

    def _within(self, nodes: Array, rng: np.random.Generator) -> HeldOutLinks | None:
        graph = self.graph.subgraph(nodes)
        if graph.edges < FEWEST_SUBGRAPH_EDGES:
            return None
        split = random_split(np.arange(graph.edges), SUBGRAPH_VAL_SHARE, 0, rng)
        hidden = hide_edges(graph, split, self.task.negatives, rng)
        return None if hidden is None else HeldOutLinks(hidden, self.task)

    def baselines(self) -> dict[str, float]:
        scorers = {"degree_product": degree_product}
        if self.graph.sides is None:  # across two sides there are no common neighbours
            scorers["adamic_adar"] = adamic_adar
        return {
            name: METRICS[self.metric](*(scorer(self.graph, pairs) for pairs in self.hidden.test))
            for name, scorer in scorers.items()
        }

    def export(
        self,
        algorithm: NodeAlgorithm,
        params: Params,
        seed: int,
        threads: int,
        folder: Path,
        options: ExportOptions,
    ) -> list[str]:
        decoder = self.task.decoder
        if decoder == "auto":
            decoder, _ = self.validate(self.winner(algorithm, params, seed, threads).embedding)
        embedding = checked_fit(algorithm, NodeData(self.network.graph), params, seed, threads)
        ids, notes = node_columns(self.network), []
        write_embeddings(folder, ids, embedding.vectors, options.formats)
        if decoder == "context" and embedding.context is not None:
            write_embeddings(folder, ids, embedding.context, options.formats, "context")
            notes.append(
                "A link (u, v) scores (embeddings[u]·context[v] + context[u]·embeddings[v]) / 2."
            )
        if embedding.model is not None:
            save_model(folder, embedding.model.adding(feature_schema=self.network.feature_schema))
        factors = score_factors(embedding, decoder)
        write_link_predictions(folder, self.network, factors, options.top_links, seed)
        if self.graph.nodes > EXHAUSTIVE_NODES:
            notes.append(
                "Predicted links are the best among each node's nearby nodes and the hubs."
            )
        return notes


def write_link_predictions(
    folder: Path, network: Network, factors: tuple[Array, Array], count: int, seed: int
) -> None:
    targets, scores = best_new_links(network.graph, *factors, count, seed)
    nodes, places = np.nonzero(targets >= 0)
    columns = node_columns(network, nodes) | {
        "target": network.node_ids[targets[nodes, places]],
        "rank": places + 1,
        "score": scores[nodes, places],
    }
    write_table(folder / "predictions.csv", columns)


def _ranked(embedding: Embedding, decoder: str, part: tuple[Array, Array]) -> tuple[Array, Array]:
    return link_scores(embedding, decoder, part[0]), link_scores(embedding, decoder, part[1])
