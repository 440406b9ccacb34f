"""Run folders of format 1 with chosen scores, written by the product's own writers."""

import copy
import json

from runners.explain.findings import Effect, Explanation, Importance, Transfer, write_explanation
from runners.study.identity import study_hash
from runners.study.trials_file import append_trial, open_trials
from runners.trial import Trial

SPACE = {name: {"low": 1e-4, "high": 0.1, "log": True} for name in ("w1", "w2", "w3")}
METRICS = {"link_prediction": "auc", "graph_classification": "accuracy"}
SETTINGS = {
    "dataset": {"name": "pubmed"},
    "algo": {"name": "arope", "space": SPACE},
    "task": {"name": "classification", "val_share": 0.1, "test_share": 0.2},
    "tuner": {"name": "eautogr"},
    "inputs": {"edges": "a" * 64},
}


def ranked(names, best):
    rest = 0.3 / max(len(names) - 1, 1)
    importance = [
        Importance(name, 1 / len(names), share, share / 2, share + 0.1)
        for name, share in zip(names, [0.7] + [rest] * len(names), strict=False)
    ]
    line = [0.5, 0.6]
    effects = [Effect(name, "log", [1e-4, 0.1], line, line, line, "Rises.") for name in names]
    transfer = Transfer([best], [0.01], 0.9, "Foretold well.")
    return Explanation("ranked", f"{names[0]} matters most.", importance, effects, transfer)


def store_run(parent, test=0.7, seed=0, trials=2, scores=None, explanation=None, **changes):
    """`changes` update the settings' groups. `scores` are each full trial's (val, test) or None.

    By default the first trial wins on validation with `test`, and the others would win on test.
    """
    settings = copy.deepcopy(SETTINGS) | {"seed": seed}
    for group, change in changes.items():
        settings[group] |= change
    space = settings["algo"]["space"]
    tuned = [name for name, entry in space.items() if isinstance(entry, dict)]
    params = space | dict.fromkeys(tuned, 0.01)
    scores = scores or [(0.6, test)] + [(0.5, 0.99)] * (trials - 1)
    folder = parent / f"{study_hash(settings)}-{len(scores)}"
    folder.mkdir(parents=True)

    rows = [Trial(1, "walk1", "ok", params, 0.4, seconds=3.0, choose_seconds=0.5)]
    for pair in scores:
        status, pair = ("ok", pair) if pair else ("failed", (None, None))
        said = {"predicted": 0.61, "uncertainty": 0.02, "reason": "It looked good"}
        rows.append(Trial(len(rows) + 1, "full", status, params, *pair, 10.0, 0.01, 1.0, **said))
    open_trials(folder, list(space))
    for row in rows:
        append_trial(folder, row)
    best = max(rows[1:], key=lambda row: row.val or 0)
    untuned = Explanation("untuned", "Nothing was tuned.")
    write_explanation(folder, explanation or (ranked(tuned, best.trial) if tuned else untuned))

    summary = {
        "format": 1,
        "study": study_hash(settings),
        **{group: settings[group]["name"] for group in ("dataset", "algo", "task", "tuner")},
        "metric": METRICS.get(settings["task"]["name"], "micro_f1"),
        "seed": seed,
        "trials": len(scores),
        "best": {"trial": best.trial, "params": params, "val": best.val, "test": best.test},
        "baselines": {"majority class": 0.4 + seed / 100},
        "seconds": 30.0,
        "phases": {"subgraph_trials": 3.0, "full_trials": 20.0},
        "data": ["19,717 nodes from private.csv"],
        "split": ["70 / 10 / 20"],
        "subgraphs": {"walk1": {"nodes": 1000, "edges": 4000}},
        "notes": [],
        "settings": settings,
        "versions": {"eautogr": "0.1.0"},
    }
    (folder / "summary.json").write_text(json.dumps(summary))
    return folder
