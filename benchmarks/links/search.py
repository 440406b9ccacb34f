"""What the search of a large graph costs the scores without vectors, against every pair.

Usage: python -m benchmarks.links.search EDGE_FILE [METRIC]

Both score the same validation nodes. The time is for finding one node's ten best links.
"""

import sys
import time
from collections.abc import Iterator

from threadpoolctl import threadpool_limits

from benchmarks.defaults import LinkPrediction
from benchmarks.tabulate import print_table
from runners.algos.base import LinkScores, as_embedding
from runners.algos.baselines import baselines_for
from runners.graphs.dataset import NodeDataset
from runners.graphs.readers.file import load
from runners.tasks.link_ranking import best_new_links

TIMED_NODES = 2000


def rows(dataset: NodeDataset, metric: str = "recall@10") -> Iterator[list[str]]:
    problem = LinkPrediction(metric=metric).prepare(dataset, 0)
    val, linked = problem.hidden.val, problem.graph.degrees.nonzero()[0]
    timed = linked[:: max(len(linked) // TIMED_NODES, 1)].copy()
    for name, (each,) in baselines_for(dataset, "link_prediction", False).items():
        model = each.algorithm.fit(problem.data, each.params, 0, 1)
        scorer = as_embedding(model, problem.data).link_scores
        searched, every = (val.score(one).value for one in (scorer, LinkScores(scorer.rows)))
        best_new_links(val.candidates, scorer, 10, timed[:1])  # compiles
        start = time.process_time()
        best_new_links(val.candidates, scorer, 10, timed)
        micros = 1e6 * (time.process_time() - start) / len(timed)
        yield [name, f"{searched:.4f}", f"{every:.4f}", f"{micros:.0f}"]


if __name__ == "__main__":
    with threadpool_limits(1):
        header = ["", "Search", "Every pair", "Microseconds a node"]
        print_table("Validation score", header, rows(load(sys.argv[1]), *sys.argv[2:]))
