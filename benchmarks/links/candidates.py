"""What a large graph's candidate search costs in recall@10, against scoring every pair.

Usage: python -m benchmarks.links.candidates EDGE_FILE

Both rank the same sampled test nodes with the same vectors and the decoder that validation picks.
"""

import sys
import time
from collections.abc import Iterator

from threadpoolctl import threadpool_limits

from benchmarks.defaults import LinkPrediction
from benchmarks.scoring import score
from benchmarks.tabulate import print_table
from runners.algos.arope import Arope
from runners.algos.base import LinkScores
from runners.algos.deepwalk import DeepWalk
from runners.graphs.readers.file import load
from runners.tasks.link_scores import link_scorer

WALKS = {"num_walks": 10, "walk_length": 40, "window": 5, "dimension": 64, "learning_rate": 0.1}
MODELS = {
    "DeepWalk": (DeepWalk(), WALKS),
    "AROPE": (Arope(), {"w1": 0.1, "w2": 0.001, "w3": 0.0001, "dimension": 64}),
}


def rows(edges: str) -> Iterator[list[str]]:
    problem = LinkPrediction().prepare(load(edges), 0)
    test = problem.hidden.test
    problem.warm_up()
    for name, (algorithm, params) in MODELS.items():
        algorithm.warm_up()
        start = time.process_time()
        embedding = algorithm.fit(problem.data, params, 0, 1)
        fitted = time.process_time()
        score(problem, embedding)
        scored = time.process_time()
        factors = link_scorer(embedding, problem.validate(embedding)[1], False)
        searched = test.score(factors).value
        every = test.score(LinkScores(factors.rows)).value
        seconds = f"{fitted - start:.1f}", f"{scored - fitted:.1f}"
        yield [name, f"{searched:.4f}", f"{every:.4f}", f"{searched / every:.1%}", *seconds]


if __name__ == "__main__":
    with threadpool_limits(1):
        header = ["", "Candidates", "Every pair", "Kept", "Fit, s", "Scoring, s"]
        print_table("Recall@10", header, rows(sys.argv[1]))
