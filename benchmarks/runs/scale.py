"""From an edge file to a finished study, at a million nodes and at a tenth of that.

python -m benchmarks.runs.scale

The search space is narrowed to short walks, the same at both sizes: a trial's cost is linear in
their number and length, and the default space would make this take hours.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.command import EAUTOGR, Cost, measure
from runners.graphs.graph import pair_keys
from runners.study.store import read_summary
from runners.study.trials_file import read_trials

SIZES = (100_000, 1_000_000)
EDGES_PER_NODE = 10
COMMUNITY = 1000
SETTINGS = ["algo.space.num_walks=2", "algo.space.walk_length=20", "algo.space.window.high=5"]


def write_graph(path: Path, nodes: int) -> None:
    """Communities of a thousand nodes; a fifth of the edges leave them, and favour hubs."""
    rng = np.random.default_rng(0)
    drawn = int(1.02 * EDGES_PER_NODE * nodes)
    sources = rng.integers(nodes, size=drawn)
    near = sources - sources % COMMUNITY + rng.integers(COMMUNITY, size=drawn)
    far = (nodes * rng.random(drawn) ** 3).astype(np.int64)
    targets = np.where(rng.random(drawn) < 0.8, near, far)
    keys = pair_keys(sources, targets, nodes)[sources != targets]
    keys = rng.permutation(np.unique(keys))[: EDGES_PER_NODE * nodes]
    ids = rng.permutation(nodes)
    table = pa.table({"source": ids[keys // nodes], "target": ids[keys % nodes]})
    pyarrow.csv.write_csv(table, path)


def study(folder: Path, nodes: int) -> tuple[Cost, Cost]:
    """The cost up to the end of the first trial, and that of the whole command."""
    edges, out = folder / f"{nodes}.csv", folder / str(nodes)
    write_graph(edges, nodes)
    with_a_trial: list[Cost] = []

    def watch(cost: Cost) -> None:
        if not with_a_trial and (out / "trials.csv").exists() and read_trials(out):
            with_a_trial.append(cost)

    words = ["dataset=file", f"dataset.edges={edges}", "algo=deepwalk", "trials=1", *SETTINGS]
    words.append("ablation_budget=0")
    whole = measure([EAUTOGR, "run", *words, f"out={out}"], watch)
    summary = read_summary(out)
    print(f"{summary['graph']}: first trial done at {with_a_trial[0]}; whole command {whole}")
    print(f"  phases: {summary['phases']}; test {summary['best']['test']:.3f}", flush=True)
    return with_a_trial[0], whole


def main() -> None:
    with TemporaryDirectory() as folder:
        small, large = (study(Path(folder), nodes) for nodes in SIZES)
    for label, before, after in zip(("first trial", "whole command"), small, large, strict=True):
        time, memory = after.seconds / before.seconds, after.gigabytes / before.gigabytes
        print(f"growth, {label}: {time:.1f}× the time, {memory:.1f}× the memory")


if __name__ == "__main__":
    main()
