"""Rebuild the tables of real trials: `python -m benchmarks.tuners.build [CASE ...]`."""

import argparse
import csv
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import qmc
from threadpoolctl import threadpool_limits

from benchmarks.tuners.cases import BY_NAME, Case
from eautogr.components import build_algorithm, build_space, build_task, load_dataset
from runners.algos.base import Candidate
from runners.arrays import Params, random_stream
from runners.graphs.profile import FULL, SubgraphRequest
from runners.tuners.space import Space

SEED = 0
REQUESTS = [SubgraphRequest("walk", size) for size in (0.05, 0.0875, 0.125, 0.1625, 0.2)]
REQUESTS += [SubgraphRequest("core", size) for size in (0.05, 0.125)]
OVERHANG = 0.15


def pool(case: Case, space: Space) -> list[Params]:
    """Corners if there are few, Halton points stretched onto the faces, then plain ones."""
    size, random = len(space.dimensions), random_stream(SEED, case.name)
    corners = np.array(list(product([0.0, 1.0], repeat=size))) if size <= 3 else np.empty((0, size))
    stretched = qmc.Halton(size, rng=random).random(2 * case.shared) * (1 + 2 * OVERHANG) - OVERHANG
    shared = np.vstack([corners, space.snap(stretched.clip(0, 1))])
    distinct = {tuple(params.values()): params for params in map(space.decode, shared)}
    uniform = qmc.Halton(size, rng=random).random(case.uniform)
    return [*list(distinct.values())[: case.shared], *map(space.decode, uniform)]


def build(case: Case, dataset: Any, algorithm: Any, space: Space) -> None:
    problem = build_task(case.config).prepare(dataset, SEED)
    problem.cut(REQUESTS, SEED)  # loads compiled code, which no tuner should be charged for
    start = time.process_time()
    parts = problem.cut(REQUESTS, SEED)
    cutting = (time.process_time() - start) / len(parts)

    configurations = pool(case, space)
    graphs = [graph_row(FULL, SubgraphRequest("walk", 1), problem, 0) | {"kind": FULL}]
    trials = list(trial_rows(FULL, problem, algorithm, space, configurations))
    for position, (request, part) in enumerate(zip(REQUESTS, parts, strict=True), 1):
        if part is not None:
            name = f"{request.kind}{position}"
            graphs.append(graph_row(name, request, part, cutting))
            trials += trial_rows(name, part, algorithm, space, configurations[: case.shared])
    write(case.graphs_file, graphs)
    write(case.trials_file, trials)


def graph_row(name: str, request: SubgraphRequest, problem: Any, cutting: float) -> dict[str, Any]:
    profile = problem.profile
    return {
        "graph": name,
        "kind": request.kind,
        "fraction": request.fraction,
        "nodes": profile.nodes,
        "edges": profile.edges,
        "cut_seconds": f"{cutting:.3g}",
        "statistics": " ".join(f"{value:.7g}" for value in profile.statistics),
        "signature": " ".join(f"{value:.7g}" for value in profile.signature),
    }


def trial_rows(
    graph: str, problem: Any, algorithm: Any, space: Space, configurations: list[Params]
) -> Iterator[dict[str, Any]]:
    """After an untimed trial, which imports, compiles and fills the graph's caches."""
    problem.evaluate(Candidate(algorithm, space.decode(np.zeros(len(space.dimensions)))), SEED)
    threadpool_limits(1)
    for params in configurations:
        row = {"graph": graph} | {name: params[name] for name in space.names}
        start = time.process_time()
        try:
            scores = problem.evaluate(Candidate(algorithm, params), SEED).scores
        except (ValueError, FloatingPointError) as error:
            print(f"{graph} {params} failed: {error}")
            row |= {"val": "", "val_se": "", "test": ""}
        else:
            test = "" if scores.test is None else f"{scores.test.value:.5f}"
            row |= {"val": f"{scores.val:.5f}", "val_se": f"{scores.val_se:.2g}", "test": test}
        yield row | {"seconds": f"{time.process_time() - start:.3g}"}


def write(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(BY_NAME))
    names = parser.parse_args().cases or list(BY_NAME)
    if strange := set(names) - set(BY_NAME):
        parser.error(f"no such case: {', '.join(strange)}")
    for name in names:
        case, start = BY_NAME[name], time.process_time()
        config = case.config
        build(case, load_dataset(config), build_algorithm(config), build_space(config))
        print(f"{name}: {time.process_time() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
