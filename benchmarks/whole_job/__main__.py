"""CPU seconds to reach the score that Optuna, gensim and scikit-learn have after ten trials."""

import argparse
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

from benchmarks.tabulate import print_table
from benchmarks.whole_job.figure import draw
from benchmarks.whole_job.race import Race, Row, best, run_race
from eautogr.report.names import display

GAINS = ("Gain", "Kernel", "Tuner", "Gain to its own best")


def stored_race(folder: Path, dataset: str, seed: int, trials: int) -> Race:
    path = folder / f"{dataset}-seed{seed}-trials{trials}.json"
    if not path.exists():
        path.write_text(json.dumps(asdict(run_race(dataset, seed, trials))))
    return Race(**json.loads(path.read_text()))


def scores(row: Row) -> str:
    return f"{row['val']:.3f} / {row['test']:.3f}"


def gains(race: Race) -> list[float] | None:
    """In all; the kernel's and the tuner's, whose product that is; and to the script's own best."""
    if race.reached is None:
        return None
    ours, replay = race.ours[race.reached - 1]["cpu_seconds"], race.replay_seconds
    spent, own_best = race.script[-1]["cpu_seconds"], best(race.script)["cpu_seconds"]
    return [spent / ours, spent / replay, replay / ours, own_best / ours]


def times(factors: Iterable[float] | None) -> list[str]:
    return ["–"] * len(GAINS) if factors is None else [f"{factor:.1f}×" for factor in factors]


def to_the_score(race: Race) -> list[object]:
    count = race.reached or len(race.ours)
    ours = f"{race.ours[count - 1]['cpu_seconds']:.0f} ({count})"
    script = f"{race.script[-1]['cpu_seconds']:.0f}"
    outcome = ours if race.reached else f"not in {ours}"
    return [display(race.dataset), race.seed, script, outcome, *times(gains(race))]


def on_average(races: Sequence[Race]) -> list[object]:
    """No mean is given if a score was not reached: the others alone would flatter us."""
    found = [each for each in map(gains, races) if each]
    means = map(geometric_mean, zip(*found, strict=True)) if len(found) == len(races) else None
    return ["Geometric mean", "", "", "", *times(means)]


def at_equal_trials(race: Race) -> list[object]:
    ours = race.ours[: len(race.script)]
    matched = "–" if race.reached is None else scores(race.ours[race.reached - 1])
    sides = scores(best(race.script)), matched, scores(best(ours))
    return [display(race.dataset), race.seed, *sides, f"{ours[-1]['cpu_seconds']:.0f}"]


def report(races: Sequence[Race]) -> None:
    header = ["Data set", "Seed", "Script", "eautogr (full trials)", *GAINS]
    print_table("CPU seconds", header, [*map(to_the_score, races), on_average(races)])
    stages = ["Script", "eautogr on reaching it", "eautogr at equal trials", "Its CPU seconds"]
    title = "Micro-F1, validation / test"
    print_table(title, ["Data set", "Seed", *stages], map(at_equal_trials, races))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.whole_job", description=__doc__)
    parser.add_argument("--datasets", nargs="+", default=["blogcatalog", "wikipedia"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument(
        "--keep",
        type=Path,
        default=Path("results/whole-job"),
        help="holds the figure, and finished races, which are not run again",
    )
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    races = [
        stored_race(options.keep, dataset, seed, options.trials)
        for dataset in options.datasets
        for seed in range(options.seeds)
    ]
    report(races)
    draw(races, options.keep / "whole_job.png")


if __name__ == "__main__":
    main()
