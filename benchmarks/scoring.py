"""Score an embedding that was made elsewhere, just as a trial would be scored."""

from runners.algos.base import Candidate, Embedding, NodeAlgorithm, NodeData
from runners.arrays import Params
from runners.tasks.base import Problem, Scores


def score(problem: Problem, embedding: Embedding, from_edges_alone: bool = False) -> Scores:
    class Given(NodeAlgorithm):
        positional = from_edges_alone

        def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
            return embedding

    return problem.best_of([Candidate(Given(), {})], 0, 1).scores
