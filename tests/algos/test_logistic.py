import numpy as np
from scipy.special import expit

from runners.algos import logistic
from runners.algos.logistic import LogisticHead


def test_a_sample_of_the_rows_keeps_a_rare_class_and_its_probabilities(monkeypatch):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(60_000, 3)).astype("f")
    chances = expit(2 * vectors[:, 0] - 6)
    rare = random.random(len(chances)) < chances
    monkeypatch.setattr(logistic, "MAX_ROWS", 6000)
    head = LogisticHead.fit(vectors, np.arange(len(rare)), np.column_stack([~rare, rare]))
    found = expit(head.logits(vectors)[:, 1])
    assert abs(found.mean() / chances.mean() - 1) < 0.15
    assert np.abs(found - chances).mean() < 0.2 * chances.mean()
