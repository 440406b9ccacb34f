import json
import time

import pytest

from runners.errors import InputError
from runners.study.identity import study_hash
from runners.study.store import claim_folder, read_summary
from runners.trial import Trial

SETTINGS = {
    "dataset": {"name": None, "separator": None},
    "algo": {"name": "a", "method_version": 1, "space": {"k": {"low": 1, "high": 9}, "j": [1, 2]}},
    "task": {"name": "t", "method_version": 1},
    "tuner": {"name": "u", "method_version": 1},
    "seed": 0,
    "inputs": {"data": "abc"},
}


def claim(folder, **changes):
    return claim_folder(folder, SETTINGS | changes, ["k"], time.monotonic())


def test_trials_and_clocks_carry_over_to_the_next_claim(tmp_path):
    trials = [
        Trial(1, "full", "ok", {"k": "=1+1"}, 0.1 + 0.2, 0.5, reason="Why, not"),
        Trial(2, "core1", "failed", {"k": None}, note="-x"),
    ]
    for trial in trials:
        with claim(tmp_path) as folder:
            folder.charge("choosing", 1.5)
            folder.record(trial)
    with claim(tmp_path) as folder:
        assert folder.trials == trials and folder.phases == {"choosing": 3.0}


def test_a_folder_serves_one_run_and_one_study(tmp_path):
    with claim(tmp_path), pytest.raises(InputError, match="Another run"), claim(tmp_path):
        pass
    with pytest.raises(InputError, match="seed was 0, now 1"), claim(tmp_path, seed=1):
        pass
    with pytest.raises(InputError, match="has not ended"):
        read_summary(tmp_path)


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "summary.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        read_summary(tmp_path)


def test_an_export_replaces_the_last_but_for_files_that_the_user_changed(tmp_path):
    def writing(*names):
        return lambda staged: ([], sum((staged / name).write_text("ours") for name in names))

    with claim(tmp_path) as folder:
        folder.publish_export({"trial": 1}, writing("a.csv", "b.csv"))
        (tmp_path / "b.csv").write_text("theirs")
        folder.publish_export({"trial": 2}, writing("c.csv"))
    assert sorted(path.name for path in tmp_path.glob("?.csv")) == ["b.csv", "c.csv"]


def test_the_identity_follows_meaning_and_not_spelling():
    def with_space(**space):
        return study_hash(SETTINGS | {"algo": SETTINGS["algo"] | {"space": space}})

    own, k = study_hash(SETTINGS), {"type": "int", "high": 9, "low": 1}
    assert with_space(k=k, j={"choices": [2, 1]}) == own
    assert with_space(j=[1, 2], k=k) != own  # the order decides which trials are drawn
    assert study_hash(SETTINGS | {"dataset": {"name": None, "separator": ";"}}) == own
    assert study_hash(SETTINGS | {"inputs": {"data": "abd"}}) != own
