"""Take every claim from 30 default runs, and measure it again with other training seeds.

The runs are kept in FOLDER with their new scores, and finished ones are not repeated.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.tabulate import print_table
from eautogr import components
from eautogr.config import compose_job
from eautogr.job import Job
from runners.algos.base import Candidate
from runners.arrays import Array
from runners.explain.findings import Claim
from runners.process_state import limited_threads
from runners.study.result import StudyResult
from runners.workers.host import InlinePool

GRAPHS = {
    "deepwalk": ("cora", "wikipedia", "ppi", "blogcatalog", "amazon_photo"),
    "arope": ("cora", "wikipedia", "ppi", "blogcatalog", "amazon_photo"),
    "gcn": ("cora", "citeseer", "pubmed", "chameleon_filtered", "amazon_photo"),
}
TASKS = ("classification", "link_prediction")
OTHER_SEEDS = (1001, 1002, 1003)


class Remeasured:
    """A finished run. The split stays, and only the training's random numbers change."""

    def __init__(self, dataset: str, algo: str, task: str, seed: int, parent: Path) -> None:
        folder = parent / f"{dataset}-{algo}-{task}-{seed}"
        words = [f"dataset={dataset}", f"algo={algo}", f"task={task}", f"seed={seed}"]
        self.job = Job(compose_job([*words, "threads=1", f"out={folder}"]))
        self.run: StudyResult = self.job.run(InlinePool(), time.monotonic())
        self.path = folder / "remeasured.json"
        self.known = json.loads(self.path.read_text()) if self.path.exists() else {}
        config = self.job.config
        self.problem = cache(
            lambda: components.build_task(config).prepare(components.load_dataset(config), seed)
        )

    def measure(self, change: dict) -> Array:
        """The mean validation score and CPU seconds of the winner with this change."""
        if (key := json.dumps(change)) not in self.known:
            candidate, rows = Candidate(self.job.algorithm, self.run.best.params | change), []
            self.job.algorithm.warm_up()
            for seed in OTHER_SEEDS:
                problem, start = self.problem(), time.process_time()
                with limited_threads(1):
                    rows.append([problem.validated(candidate, seed, 1).val])
                rows[-1].append(time.process_time() - start)
            self.known[key] = rows
            self.path.write_text(json.dumps(self.known))
        scores, seconds = np.array(self.known[key]).T
        return np.array([scores.mean(), np.median(seconds)])

    def change(self, param: str, value: object) -> float:
        return float(self.measure({param: value})[0] - self.measure({})[0])

    def saving(self, claim: Claim) -> float:
        return float(1 - self.measure(claim.space)[1] / self.measure({})[1])

    def holds(self, claim: Claim) -> bool:
        ablations = self.run.explanation.ablations
        own = [a for a in ablations if a.param == claim.param and a.value in claim.values]
        ablation = max(own, key=lambda each: each.bound)
        change = self.change(claim.param, ablation.value)
        if claim.kind in ("cost", "gain"):
            return change / ablation.change >= 0.5
        if claim.kind == "cheaper":
            return -change <= ablation.bound and self.saving(claim) > 0
        if claim.kind == "level":
            return all(abs(self.change(a.param, a.value)) <= ablation.bound for a in own)
        (beyond,) = claim.space[claim.param].values()
        return change / ablation.change > 0 and self.change(claim.param, beyond) > max(change, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("results/claims"))
    parser.add_argument("--seed", type=int, default=4, help="the rules were settled on lower ones")
    parser.add_argument("--algos", nargs="+", default=[*GRAPHS], choices=GRAPHS)
    options = parser.parse_args()
    held: dict[str, list[bool]] = defaultdict(list)
    runs: dict[str, Counter] = defaultdict(Counter)
    savings, spent = [], []
    for algo in options.algos:
        for dataset in GRAPHS[algo]:
            for task in TASKS:
                again = Remeasured(dataset, algo, task, options.seed, options.folder.absolute())
                claims, phases = again.run.explanation.claims, again.run.summary["phases"]
                for claim in claims:
                    held[claim.kind].append(again.holds(claim))
                    if not held[claim.kind][-1]:
                        print(f"Does not hold: {dataset}, {algo}, {task}: {claim.sentence}")
                savings += [(c.size, again.saving(c)) for c in claims if c.kind == "cheaper"]
                search = phases["full_trials"] + phases.get("subgraph_trials", 0)
                spent.append(phases.get("ablations", 0) / search)
                actionable = any(claim.kind != "level" for claim in claims)
                runs[algo].update(runs=1, any=bool(claims), actionable=actionable)
    held["all"] = [each for own in held.values() for each in own]
    rows = ([kind, len(own), sum(own), f"{np.mean(own):.0%}"] for kind, own in held.items())
    print_table("Claims", ["Kind", "Made", "Held", "Share"], rows)
    rows = ([algo, n["runs"], n["any"], n["actionable"]] for algo, n in runs.items())
    print_table("Runs", ["Algorithm", "Runs", "With a claim", "With one beyond `level`"], rows)
    print("\nMean saving, claimed and in CPU seconds:", np.mean(savings, axis=0).round(2))
    print(f"Ablations' seconds over the search's: mean {np.mean(spent):.2f}, most {max(spent):.2f}")


if __name__ == "__main__":
    main()
