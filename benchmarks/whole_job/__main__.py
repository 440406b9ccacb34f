"""CPU seconds to reach the final score of Optuna around gensim, or around a torch-geometric GCN."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

from benchmarks.tabulate import print_table
from benchmarks.whole_job.figure import draw
from benchmarks.whole_job.race import Race, Row, best, run_race
from eautogr.report.names import display

# Each script's trials and data sets.
PEERS = {
    "gensim": (10, ["blogcatalog", "wikipedia"]),
    "gcn": (20, ["cora", "pubmed", "amazon_photo"]),
}


def stored_race(folder: Path, peer: str, dataset: str, seed: int) -> Race:
    path = folder / f"{peer}-{dataset}-seed{seed}.json"
    if not path.exists():
        path.write_text(json.dumps(asdict(run_race(peer, dataset, seed, PEERS[peer][0]))))
    return Race(**json.loads(path.read_text()))


def scores(row: Row) -> str:
    return f"{row['val']:.3f} / {row['test']:.3f}"


def gain(race: Race) -> float | None:
    return race.reached and race.script[-1]["cpu_seconds"] / race.reached["cpu_seconds"]


def table_row(race: Race) -> list[object]:
    def cell(row: Row, last: Row) -> str:
        return f"{last['cpu_seconds']:.1f} s: {scores(row)}"

    found, end = race.reached, race.ours[-1]
    reached = (
        [cell(found, found), found["algo"], f"{gain(race):.1f}×"] if found else ["never", *"––"]
    )
    script = cell(best(race.script), race.script[-1])
    return [display(race.dataset), race.seed, script, *reached, cell(end, end)]


def on_average(races: Sequence[Race]) -> str:
    """No mean is given if a score was not reached: the others alone would flatter us."""
    gains = [each for each in map(gain, races) if each]
    return f"{geometric_mean(gains):.1f}×" if len(gains) == len(races) else "–"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.whole_job", description=__doc__)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=[*PEERS])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--keep",
        type=Path,
        default=Path("results/whole-job"),
        help="holds the figure, and finished races, which are not run again",
    )
    options, everything = parser.parse_args(), []
    options.keep.mkdir(parents=True, exist_ok=True)
    header = ["Data set", "Seed", "Script", "eautogr on reaching it", "By", "Gain", "At its end"]
    for peer in options.peers:
        races = [
            stored_race(options.keep, peer, dataset, seed)
            for dataset in PEERS[peer][1]
            for seed in range(options.seeds)
        ]
        mean = ["Geometric mean", *[""] * 4, on_average(races), ""]
        print_table(
            f"{peer}. CPU seconds: validation / test", header, [*map(table_row, races), mean]
        )
        everything += races
    draw(everything, options.keep / "whole_job.png")


if __name__ == "__main__":
    main()
