"""CPU seconds to reach the score that Optuna, gensim and scikit-learn have after ten trials."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from benchmarks.tabulate import print_table
from benchmarks.whole_job.figure import draw
from benchmarks.whole_job.race import Race, Row, best, run_race
from eautogr_cli.report.names import display


def stored_race(folder: Path, dataset: str, seed: int, trials: int) -> Race:
    path = folder / f"{dataset}-seed{seed}-trials{trials}.json"
    if not path.exists():
        path.write_text(json.dumps(asdict(run_race(dataset, seed, trials))))
    return Race(**json.loads(path.read_text()))


def scores(row: Row) -> str:
    return f"{row['val']:.3f} / {row['test']:.3f}"


def to_the_score(race: Race) -> list[object]:
    """The gain is the kernel's times the tuner's."""
    spent, own_best = race.script[-1]["cpu_seconds"], best(race.script)["cpu_seconds"]
    row = [display(race.dataset), race.seed, f"{spent:.0f} ({own_best:.0f})"]
    kernel = f"{spent / race.replay_seconds:.1f}×"
    if race.reached is None:
        missed = f"not in {race.ours[-1]['cpu_seconds']:.0f} ({len(race.ours)})"
        return [*row, missed, "–", kernel, "–"]
    ours = race.ours[race.reached - 1]["cpu_seconds"]
    gains = f"{spent / ours:.1f}×", kernel, f"{race.replay_seconds / ours:.1f}×"
    return [*row, f"{ours:.0f} ({race.reached})", *gains]


def at_equal_trials(race: Race) -> list[object]:
    ours = race.ours[: len(race.script)]
    matched = "–" if race.reached is None else scores(race.ours[race.reached - 1])
    sides = scores(best(race.script)), matched, scores(best(ours))
    return [display(race.dataset), race.seed, *sides, f"{ours[-1]['cpu_seconds']:.0f}"]


def report(races: Sequence[Race]) -> None:
    costs = ["Script (to its own best)", "eautogr (full trials)", "Gain", "Kernel", "Tuner"]
    print_table("CPU seconds", ["Data set", "Seed", *costs], map(to_the_score, races))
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
