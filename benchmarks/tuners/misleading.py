"""eautogr_plus against BayesOpt on made-up functions whose subgraphs help or mislead."""

import argparse
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.defaults import BayesOpt, EAutoGRPlus
from benchmarks.tabulate import paired_interval, print_table
from runners.arrays import Array, Params, random_stream
from runners.graphs.profile import FULL
from runners.tuners.base import Observation, Proposal, Search, Tuner
from runners.tuners.space import Space

RELATIONS = ("faithful", "shifted", "unrelated", "reversed", "noise", "none")
TRIALS = (3, 10)
FULL_NOISE, SUBGRAPH_NOISE = 0.004, 0.01


@dataclass(frozen=True)
class Hill:
    """One peak, anywhere in the box or on its faces, and steeper along some axes than others."""

    peak: Array
    steepness: Array

    @classmethod
    def draw(cls, size: int, random: np.random.Generator) -> "Hill":
        return cls(random.uniform(-0.15, 1.15, size).clip(0, 1), 5 * random.dirichlet([1] * size))

    def __call__(self, points: Array) -> Array:
        return 0.6 + 0.2 * np.exp(-((points - self.peak) ** 2) @ self.steepness)


def regrets(tuner: Tuner, relation: str, seed: int) -> list[float]:
    """After each count of `TRIALS`: 0 is the peak, and 1 the median of the box."""
    size, random = (3, 5)[seed % 2], random_stream(seed, "hills")
    space = Space.parse({f"x{axis}": {"low": 0.0, "high": 1.0} for axis in range(size)})
    hill, other = Hill.draw(size, random), Hill.draw(size, random)
    on_subgraphs = {
        "faithful": hill,
        "shifted": Hill(hill.peak + 0.3 * np.sign(0.5 - hill.peak), hill.steepness),
        "unrelated": other,
        "reversed": lambda point: 1.4 - hill(point),
        "noise": lambda point: 0.7,
    }.get(relation)
    median = np.median(hill(random.random((2000, size))))

    def run(proposal: Proposal) -> Observation:
        on_full = proposal.graph == FULL
        truth, noise = (hill, FULL_NOISE) if on_full else (on_subgraphs, SUBGRAPH_NOISE)
        score = truth(space.encode(proposal.params)) + random.normal(0, noise)
        return Observation(proposal.graph, proposal.params, float(score), 2 * noise)

    requests = enumerate(tuner.subgraph_requests(seed) if on_subgraphs else [], 1)
    shares = {FULL: 1.0} | {f"{r.kind}{position}": r.fraction for position, r in requests}

    def work(params: Params, graph: str) -> float:
        """Varies twentyfold, and says nothing of the score."""
        return shares[graph] * (0.05 + params["x0"])

    search = Search(space, seed, dict.fromkeys(shares), work)  # neither tuner reads the profiles
    history: list[Observation] = []
    while proposals := tuner.cheap_trials(search, history):
        history += map(run, proposals)
    start = len(history)
    for _ in range(max(TRIALS)):
        history.append(run(tuner.full_trial(search, history)))
    chosen = (max(history[start : start + count], key=lambda trial: trial.val) for count in TRIALS)
    return [(0.8 - hill(space.encode(trial.params))) / (0.8 - median) for trial in chosen]


def compare(relation: str, seeds: range) -> list[str]:
    ours, theirs = (
        np.array([regrets(tuner, relation, seed) for seed in seeds]).T
        for tuner in (EAutoGRPlus(), BayesOpt())
    )
    cells = [relation]
    for mine, other in zip(ours, theirs, strict=True):
        low, high = paired_interval((other - mine)[None])
        cells += [f"{mine.mean():.2f}", f"{other.mean():.2f} ({low:+.2f}, {high:+.2f})"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.tuners.misleading", description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    seeds = range(parser.parse_args().seeds)
    header = [
        f"{name}, {count} trials" for count in TRIALS for name in ("eautogr_plus", "bayesopt")
    ]
    with threadpool_limits(1):
        rows = [compare(relation, seeds) for relation in RELATIONS]
    print_table("Regret on made-up functions", ["Subgraphs", *header], rows)


if __name__ == "__main__":
    main()
