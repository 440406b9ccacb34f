"""Time PecanPy. `deepwalk.py` and `node2vec.py` run this in PecanPy's environment.

Arguments: an edge list, the file to write the vectors to, and the settings as JSON.
It prints the seconds of its tables, walks and training, without those of compiling.
"""

import json
import sys
import time
from functools import cache, partial

import numpy as np
from pecanpy import pecanpy


def main(edges: str, out: str, settings: str) -> None:
    params = json.loads(settings)
    bias = {name: params.get(name, 1) for name in ("p", "q")}
    graph = getattr(pecanpy, params["mode"])(**bias, workers=1, random_state=params["seed"])
    graph.read_edg(edges, weighted=False, directed=False, delimiter=" ")
    # It has no option for the rate, and would compile its walks anew in each call.
    pecanpy.Word2Vec = partial(pecanpy.Word2Vec, alpha=params["learning_rate"])
    graph.get_move_forward, graph.get_has_nbrs = map(
        cache, (graph.get_move_forward, graph.get_has_nbrs)
    )
    start = time.perf_counter()
    graph._preprocess_transition_probs()
    tables = time.perf_counter() - start
    graph.simulate_walks(1, 2)
    steps = params["walk_length"] - 1  # PecanPy counts steps, and eautogr nodes
    start = time.perf_counter()
    vectors = graph.embed(params["dimension"], params["num_walks"], steps, params["window"])
    print(tables + time.perf_counter() - start)
    np.savez(out, nodes=np.array(graph.nodes, int), vectors=vectors)


if __name__ == "__main__":
    main(*sys.argv[1:])
