"""A run replaces only the files that it wrote, and only while they are as it wrote them."""

from pathlib import Path

import pytest

from eautogr_cli.launchers import Launcher
from eautogr_cli.main import main
from runners.errors import InputError
from runners.files import publish, write_atomically
from tests.cli.command import TOY, refusal, run, summary, trials

STUDY = [*TOY, "tuner=random", "trials=1", "out=run"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(*STUDY)
    return tmp_path / "run"


def edit(path):
    path.write_bytes(changed := path.read_bytes() + b"\n")
    return changed


@pytest.mark.parametrize("name", ["predictions.csv", "embeddings.csv", "best.yaml", "config.yaml"])
def test_another_export_format_leaves_a_changed_file(folder, name):
    changed = edit(folder / name)
    run(*STUDY, "export.formats=npz")
    assert (folder / name).read_bytes() == changed and (folder / "embeddings.npz").exists()


@pytest.mark.parametrize(
    "name", ["predictions.csv", "best.yaml", "importance.csv", "summary.json", "report.html"]
)
def test_more_trials_wait_until_a_changed_result_is_moved(folder, capsys, name):
    changed = edit(folder / name)
    assert f"would replace {name}" in refusal(capsys, *STUDY, "trials=4")
    assert (folder / name).read_bytes() == changed and len(trials(folder)) == 1
    (folder / name).rename(folder / "mine")
    run(*STUDY, "trials=4")
    assert summary(folder)["trials"] == 4 and (folder / name).exists()


def test_a_new_export_does_not_replace_a_file_from_elsewhere(folder, capsys):
    (folder / "embeddings.npz").write_text("mine")
    assert "would replace embeddings.npz" in refusal(capsys, *STUDY, "export.formats=npz")
    assert (folder / "embeddings.npz").read_text() == "mine"


def test_an_edited_config_runs_and_stays(folder):
    path = folder / "config.yaml"
    path.write_text(text := path.read_text().replace("trials: 1", "trials: 3  # more"))
    run(path)
    assert summary(folder)["trials"] == 3 and path.read_text() == text


def test_a_sweep_leaves_a_changed_page(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Launcher, "launch", lambda self, calls, _: [call() or "" for call in calls])
    words = ["run", "-m", *STUDY, "isolate=false", f"out={tmp_path}"]
    assert main([*words, "seed=0"]) == 0
    changed = edit(tmp_path / "report.html")
    assert main([*words, "seed=0,1"]) == 0
    assert (tmp_path / "report.html").read_bytes() == changed
    assert "No page was written" in capsys.readouterr().err


def publish_texts(folder, outdated=(), **texts):
    publish(
        folder, lambda to: [write_atomically(to / n, text) for n, text in texts.items()], outdated
    )


def test_an_outdated_file_is_deleted_only_if_it_is_unchanged(tmp_path):
    publish_texts(tmp_path, a="1", b="1")
    edit(tmp_path / "b")
    publish_texts(tmp_path, ["a", "b"], c="1")
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["b", "c"]


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to("nowhere")])
def test_a_folder_or_a_link_is_not_replaced(tmp_path, make):
    make(tmp_path / "a")
    with pytest.raises(InputError, match="would replace a in"):
        publish_texts(tmp_path, a="1")


def test_files_stay_ours_if_a_command_is_stopped_between_two_of_them(tmp_path, monkeypatch):
    publish_texts(tmp_path, a="1", b="1")
    replace = Path.replace

    def stop_at_b(path, target):
        if target == tmp_path / "b":
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop_at_b)
        publish_texts(tmp_path, a="2", b="2")
    publish_texts(tmp_path, a="3", b="3")
    assert [(tmp_path / name).read_text() for name in "ab"] == ["3", "3"]
