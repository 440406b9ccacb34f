"""The default run on real data, beside its best single member and its best baseline.

Usage: python -m benchmarks.auto.scores TABLE [NAME ...] [OPTION ...]

nodes      random splits of seeds 0 to 2; where a node has several labels, their number is known
published  the published splits, the first three where there are several
hidden     a fifth of the edges is hidden beforehand, and predictions.csv is judged outside
links      the link task as it is, with its own test score
graphs     ten folds, in which copies of a graph may cross the folds, as in the papers
errica     the ten folds of Errica et al. (ICLR 2020), from errica_splits/ in the data folder

Finished runs stay in the --keep folder, and are not run again.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from scipy.sparse import save_npz

from benchmarks.command import DATA_DIR, EAUTOGR, measure
from benchmarks.links.hidden import hide_a_fifth, recalls
from benchmarks.tabulate import print_table
from runners.graphs.named import load

TABLES = {
    "nodes": ["cora", "citeseer", "pubmed", "blogcatalog", "wikipedia", "ppi"],
    "published": ["amazon_photo", "chameleon_filtered", "minesweeper", "actor"],
    "hidden": ["cora", "pubmed", "blogcatalog", "wikipedia", "ppi"],
    "links": ["cora", "pubmed", "blogcatalog", "movielens", "collegemsg", "twitter"],
    "graphs": ["mutag", "ptc_mr", "proteins", "nci1", "imdb_binary", "reddit_binary"],
    "errica": ["proteins", "nci1", "imdb_binary", "imdb_multi", "reddit_binary", "collab"],
}
FILES = {
    "movielens": ["movielens_small/ratings.csv", "task.time_column=timestamp"],
    "collegemsg": ["collegemsg/CollegeMsg.txt.gz", "task.time_column=3"],
    "twitter": ["twitter/twitter_undirected.txt.gz"],
}


def keys_of(table: str, name: str, folder: Path) -> Iterator[list[str]]:
    """The keys of each run of one row."""
    named = f"dataset={name}"
    if table == "nodes":
        yield from ([named, f"seed={seed}", "task.known_label_count=true"] for seed in range(3))
    elif table == "published":
        metric = ["task.metric=auc"] * (name == "minesweeper")
        count = min(len(load(name, DATA_DIR).published_splits), 3)
        yield from ([named, f"task.published_split={k}", *metric] for k in range(count))
    elif table == "graphs":
        yield from ([named, f"task.fold={k}", "task.group_copies=false"] for k in range(10))
    elif table == "errica":
        yield from ([named, f"task.split_file={path}"] for path in errica_splits(name, folder))
    elif table == "hidden":
        keys = ["dataset=file", f"dataset.edges={folder / f'{name}.csv'}"]
        if (features := load(name, DATA_DIR).graph.features) is not None:
            save_npz(path := folder / f"{name}.npz", features)
            keys.append(f"dataset.features={path}")
        yield keys
    elif name in FILES:
        yield ["dataset=file", f"dataset.edges={DATA_DIR}/{FILES[name][0]}", *FILES[name][1:]]
    else:
        yield [named, "task=link_prediction"]


def errica_splits(name: str, folder: Path) -> Iterator[Path]:
    stem = "PROTEINS_full" if name == "proteins" else name.upper().replace("_", "-")
    folds = json.loads(Path(DATA_DIR, "errica_splits", f"{stem}_splits.json").read_text())
    for number, fold in enumerate(folds):
        parts = fold["model_selection"][0] | {"test": fold["test"]}
        rows = [(place + 1, part) for part, places in parts.items() for place in places]
        path = folder / f"{name}-split{number}.csv"
        pd.DataFrame(rows, columns=["graph", "split"]).to_csv(path, index=False)
        yield path


def run(keys: list[str], out: Path) -> dict:
    if not (stored := out / "cost.json").exists():
        cost = measure([EAUTOGR, "run", *keys, f"data_dir={DATA_DIR}", f"out={out}"])
        stored.write_text(json.dumps(asdict(cost)))
    summary = json.loads((out / "summary.json").read_text())
    members = [r for r in summary["auto"]["leaderboard"] if r["trials"] and r["val"] is not None]
    return json.loads(stored.read_text()) | {
        "test": summary["best"]["test"],
        "se": summary["best"]["test_se"],
        "single": max(members, key=lambda row: row["val"])["test"],
        **{f"baseline {name}": score for name, score in summary["baselines"].items()},
    }


def row(table: str, name: str, folder: Path, repeats: int, more: list[str]) -> list[str]:
    hidden = hide_a_fifth(name, folder / f"{name}.csv") if table == "hidden" else None
    keys = [*keys_of(table, name, folder)][:repeats]
    runs = [run(each + more, folder / f"{name}-{number}") for number, each in enumerate(keys)]
    mean = {key: fmean(each[key] for each in runs) for key in runs[0]}
    cells = [f"{mean['test']:.3f} ± {mean['se'] / np.sqrt(len(runs)):.3f}"]
    baseline = max(score for key, score in mean.items() if key.startswith("baseline"))
    cells += [f"{mean['single']:.3f}", f"{baseline:.3f}", f"{mean['seconds']:.0f}"]
    cells += [f"{mean['cpu_seconds']:.0f}", f"{max(each['gigabytes'] for each in runs):.1f}"]
    if hidden is not None:
        found = recalls(folder / f"{name}-0" / "predictions.csv", hidden)
        cells.append(f"{found.mean():.3f} ± {found.sem():.3f}")
    return [name, str(len(runs)), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--keep", type=Path, default=Path("results/auto-benchmark"))
    parser.add_argument("--repeats", type=int, default=10, help="at most so many runs for a row")
    parser.add_argument("--keys", nargs="+", default=[], help="for every run, such as threads=1")
    options = parser.parse_args()
    (folder := (options.keep / options.table).absolute()).mkdir(parents=True, exist_ok=True)
    header = ["Data set", "Runs", "Test", "Best single", "Best baseline", "Seconds", "CPU s", "GB"]
    header += ["predictions.csv"] * (options.table == "hidden")
    names = options.names or TABLES[options.table]
    rows = (row(options.table, name, folder, options.repeats, options.keys) for name in names)
    print_table(options.table, header, rows)


if __name__ == "__main__":
    main()
