import re

import pytest
import yaml

from eautogr.config import CONF, options
from eautogr_cli import data
from eautogr_cli.main import main


def output(capsys, *words, status=0):
    assert main(["data", *map(str, words)]) == status
    captured = capsys.readouterr()
    return captured.err if status else captured.out


def test_list_shows_every_data_set_and_which_are_here(tmp_path, capsys):
    (tmp_path / "cora").mkdir()
    (tmp_path / "cora/ind.cora.graph").touch()
    lines = output(capsys, "list", f"data_dir={tmp_path}").split("\n\n")[0].splitlines()
    rows = {line.split()[0]: line.split()[1] for line in lines}
    assert sorted(rows) == options("dataset")
    assert (rows["cora"], rows["pubmed"], rows["demo"]) == ("here", "download", "Generated:")


def test_get_checks_graphs_and_collections(real_data, capsys):
    text = output(capsys, "get", "cora", "dataset=mutag", "demo", f"data_dir={real_data}")
    assert "2,708 nodes" in text and "188 graphs" in text and "demo needs no download" in text


def test_inspect_says_what_was_read_and_keeps_text_as_text(tmp_path, capsys):
    edges, labels = tmp_path / "my edges, (é).csv", tmp_path / "labels.csv"
    edges.write_text("from;to;score\n007;7;1,5\n7;007;2\n7;NA;1\n")
    labels.write_text("node,label\n007,[bold]x\n7,\x1b[31my\n")
    files = [f"dataset.edges={edges}", f"dataset.labels={labels}"]
    text = output(capsys, "inspect", "dataset=file", *files, "dataset.weight_column=score")
    for fact in (
        "3 nodes, 2 weighted undirected edges",
        "1 reverse edge",
        "[bold]x",
        "classification",
    ):
        assert fact in text
    assert "\x1b" not in text


def test_options_arrive_as_typed(tmp_path, capsys):
    (edges := tmp_path / "e.txt").write_text("from;to;t\na;b;01/02/2024\nb;c;02/01/2024\n")
    (labels := tmp_path / "l.txt").write_text("node,label\na,x/y\nb,x\nc,-1\n")
    keys = ["separator=;", "time_format=%d/%m/%Y", "label_separator=/", "missing=[-1]"]
    keys = [f"dataset.{key}" for key in (f"edges={edges}", f"labels={labels}", *keys)]
    text = output(capsys, "inspect", "dataset=file", *keys, "task.time_column=t")
    assert "2 classes ('x': 2, 'y': 1), several to a node" in text and "unused" not in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("lst", "Did you mean 'list'"),
        ("get", "Name a data set"),
        ("get pubmd", "Did you mean 'pubmed'"),
        ("inspect edges.csv", "dataset.edges=PATH"),
        ("inspect dataset=file", "dataset.edges=PATH"),
    ],
)
def test_mistakes_are_explained(capsys, words, cause):
    assert cause in output(capsys, *words.split(), status=1)


def test_the_help_names_every_key_of_a_file():
    keys = set(yaml.safe_load((CONF / "dataset/file.yaml").read_text()))
    assert keys - set(re.findall(r"\w+", data.USAGE)) == {"name", "_target_", "time_column"}
