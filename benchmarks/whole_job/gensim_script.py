"""DeepWalk as it is usually tuned: Optuna's TPE around gensim and scikit-learn, on one thread.

It uses nothing of eautogr. Its input is a folder with `adjacency.npz` and `task.npz`; it prints
its trials as JSON, each with the CPU seconds since the process began.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import optuna
from gensim.models import Word2Vec
from scipy.sparse import csr_array, load_npz
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

RANGES = {"num_walks": (2, 20), "walk_length": (2, 80), "window": (2, 20)}
# gensim's best on validation in benchmarks.algorithms.deepwalk. Its default under-trains.
RATE = 0.05


def random_walks(adjacency: csr_array, count: int, length: int, seed: int) -> np.ndarray:
    random, degrees = np.random.default_rng(seed), np.diff(adjacency.indptr)
    steps = [np.concatenate([random.permutation(np.flatnonzero(degrees)) for _ in range(count)])]
    for _ in range(length - 1):
        here = steps[-1]
        steps.append(adjacency.indices[adjacency.indptr[here] + random.integers(degrees[here])])
    return np.column_stack(steps)


def embed(adjacency: csr_array, params: dict[str, int], seed: int, **options: int) -> np.ndarray:
    names = np.arange(adjacency.shape[0]).astype(str).astype(object)
    walks = names[random_walks(adjacency, params["num_walks"], params["walk_length"], seed)]
    model = Word2Vec(
        walks.tolist(),
        vector_size=64,
        window=params["window"],
        sg=1,
        min_count=1,
        epochs=1,
        alpha=RATE,
        workers=1,
        seed=seed,
        **options,
    )
    vectors = np.zeros((len(names), 64), np.float32)
    vectors[np.array(model.wv.index_to_key, int)] = model.wv.vectors
    return vectors


def micro_f1(vectors: np.ndarray, labels: np.ndarray, fit: np.ndarray, scored: np.ndarray) -> float:
    """Each node is given as many labels as it has."""
    with warnings.catch_warnings(action="ignore"):  # of classes that no training node has
        classifier = OneVsRestClassifier(LogisticRegression()).fit(vectors[fit], labels[fit])
    ranks = (-classifier.predict_proba(vectors[scored])).argsort(axis=1).argsort(axis=1)
    predicted = ranks < labels[scored].sum(axis=1, keepdims=True)
    return float(f1_score(labels[scored], predicted, average="micro"))


def main(folder: Path, seed: int, trials: int) -> None:
    adjacency, task = load_npz(folder / "adjacency.npz"), np.load(folder / "task.npz")
    labels, train, val, test = (task[name] for name in ("labels", "train", "val", "test"))
    rows, embeddings = [], []

    def objective(trial: optuna.Trial) -> float:
        params = {name: trial.suggest_int(name, *ends) for name, ends in RANGES.items()}
        embeddings.append(embed(adjacency, params, seed))
        score = micro_f1(embeddings[-1], labels, train, val)
        rows.append({"params": params, "val": score, "cpu_seconds": time.process_time()})
        return score

    sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=seed)
    optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, trials)
    for row, vectors in zip(rows, embeddings, strict=True):  # off the clock
        row["test"] = micro_f1(vectors, labels, np.union1d(train, val), test)
    print(json.dumps(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
