"""A GCN as it is usually tuned: Optuna's TPE around torch-geometric, on one thread.

It uses nothing of eautogr, and has the input and output of `gensim_script`, with `features.npz`.
The normalised adjacency is sparse and cached, the inputs get no dropout, and training stops early.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import optuna
import torch
from scipy.sparse import load_npz
from torch_geometric.nn import GCN
from torch_geometric.utils import to_torch_csr_tensor

EPOCHS, CHECK_EVERY, PATIENCE = 300, 5, 40


def main(folder: Path, seed: int, trials: int) -> None:
    task = {name: torch.tensor(values) for name, values in np.load(folder / "task.npz").items()}
    classes, class_count = task["labels"].int().argmax(dim=1), task["labels"].shape[1]
    features = torch.tensor(load_npz(folder / "features.npz").toarray()).float()
    features = torch.nn.functional.normalize(features)
    edges = torch.tensor(np.array(load_npz(folder / "adjacency.npz").nonzero())).long()
    with warnings.catch_warnings(action="ignore"):  # torch calls its CSR tensors a beta
        adjacency = to_torch_csr_tensor(edges, size=len(features))
    rows = []

    def objective(trial: optuna.Trial) -> float:
        torch.manual_seed(seed)
        hidden = trial.suggest_int("hidden", 16, 128, log=True)
        dropout = trial.suggest_float("dropout", 0.0, 0.8)
        model = GCN(features.shape[1], hidden, 2, class_count, dropout, cached=True)
        optimiser = torch.optim.Adam(
            model.parameters(),
            trial.suggest_float("lr", 3e-3, 1e-1, log=True),
            weight_decay=trial.suggest_float("weight_decay", 1e-6, 1e-3, log=True),
        )
        best, best_epoch = {"val": -1.0}, 0
        for epoch in range(1, EPOCHS + 1):
            optimiser.zero_grad()
            logits = model.train()(features, adjacency)[task["train"]]
            torch.nn.functional.cross_entropy(logits, classes[task["train"]]).backward()
            optimiser.step()
            if epoch % CHECK_EVERY == 0:
                with torch.no_grad():
                    right = (model.eval()(features, adjacency).argmax(dim=1) == classes).double()
                scores = {part: right[task[part]].mean().item() for part in ("val", "test")}
                if scores["val"] > best["val"]:
                    best, best_epoch = scores, epoch
                elif epoch - best_epoch >= PATIENCE:
                    break
        rows.append({"params": trial.params, **best, "cpu_seconds": time.process_time()})
        return best["val"]

    sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=seed)
    optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, trials)
    print(json.dumps(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
