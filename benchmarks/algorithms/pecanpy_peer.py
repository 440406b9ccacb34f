"""Time PecanPy's DeepWalk. `deepwalk.py --pecanpy` runs this in PecanPy's environment.

Arguments: an edge list, the file to write the vectors to, and the settings as JSON.
It prints the seconds of `embed`, which makes the walks and trains on them.
"""

import json
import sys
import time

import numpy as np
from pecanpy.pecanpy import FirstOrderUnweighted


def main(edges: str, out: str, settings: str) -> None:
    params = json.loads(settings)
    graph = FirstOrderUnweighted(workers=1, random_state=params["seed"])
    graph.read_edg(edges, weighted=False, directed=False, delimiter=" ")
    graph.simulate_walks(1, 2)  # compiles what it can keep
    steps = params["walk_length"] - 1  # PecanPy counts steps, and eautogr nodes
    start = time.perf_counter()
    vectors = graph.embed(params["dimension"], params["num_walks"], steps, params["window"])
    print(time.perf_counter() - start)
    np.savez(out, nodes=np.array(graph.nodes, int), vectors=vectors)


if __name__ == "__main__":
    main(*sys.argv[1:])
