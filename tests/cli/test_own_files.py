"""Whole runs on a user's own files, and the identity of their studies."""

import json

import networkx as nx
import pandas as pd
import pytest

from tests.cli.command import refusal, run, summary

QUICK = ["dataset=file", "algo=arope", "tuner=random", "trials=1"]
EDGES = nx.to_pandas_edgelist(nx.gnm_random_graph(80, 400, seed=0))
KEYS_OF_FORMAT_1 = """name bipartite source_column target_column weight_column time_column id_column
    label_column categorical_columns ignore_columns header separator hashtags decimal time_format
    label_separator missing"""


@pytest.fixture
def study(tmp_path):
    EDGES.to_csv(tmp_path / "edges.csv", index=False)
    words = [*QUICK, f"dataset.edges={tmp_path / 'edges.csv'}", f"out={tmp_path / 'run'}"]
    run(*words)
    return words


def test_unset_keys_leave_a_study_the_identity_that_it_had_in_format_1(tmp_path, study, capsys):
    keys = summary(tmp_path / "run")["settings"]["dataset"]
    assert set(keys) == set(KEYS_OF_FORMAT_1.split()) and keys["bipartite"] is False
    assert "dataset.encoding was null" in refusal(capsys, *study, "dataset.encoding=cp1251")


def test_a_study_of_files_that_were_read_otherwise_does_not_go_on(tmp_path, study, capsys):
    stored = summary(tmp_path / "run")
    stored["data"][0] = "82 nodes, 401 undirected edges"
    (tmp_path / "run/summary.json").write_text(json.dumps(stored))
    assert "now read as '80 nodes, 400 undirected edges'" in refusal(capsys, *study, "trials=2")


def test_a_parquet_folder_counts_by_its_contents(tmp_path, capsys):
    (folder := tmp_path / "edges").mkdir()
    EDGES.to_parquet(folder / "part-0.parquet")
    words = [*QUICK, f"dataset.edges={folder}", f"out={tmp_path / 'run'}"]
    run(*words)
    EDGES[:5].to_parquet(folder / "part-1.parquet")
    assert "the contents of edges differ" in refusal(capsys, *words)


def test_ratings_give_only_links_between_users_and_films(tmp_path):
    ratings = pd.DataFrame({"userId": EDGES["source"] % 20, "movieId": EDGES["target"]})
    ratings.to_csv(path := tmp_path / "ratings.csv", index=False)
    run(*QUICK, f"dataset.edges={path}", f"out={tmp_path / 'run'}")
    links = pd.read_csv(tmp_path / "run/predictions.csv")
    for side, other in (("userId", "movieId"), ("movieId", "userId")):
        targets = links["target"][links["side"] == side]
        assert len(targets) and targets.isin(ratings[other]).all()


def test_lists_as_features_never_continue_a_study_that_took_them_for_categories(tmp_path, study):
    tags = pd.DataFrame({"node": range(80), "tags": ["x|y", "y", "x|z", "y"] * 20})
    tags.to_csv(path := tmp_path / "tags.csv", index=False)
    run(*study[:-1], f"dataset.features={path}", f"out={tmp_path / 'tags'}")
    assert set(summary(tmp_path / "tags")["settings"]["dataset"]) > set(KEYS_OF_FORMAT_1.split())
