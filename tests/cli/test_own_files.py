"""Whole runs on a user's own files, and the identity of their studies."""

import networkx as nx
import pandas as pd

from tests.cli.command import refusal, run

QUICK = ["dataset=file", "algo=arope", "tuner=random", "trials=1"]
EDGES = nx.to_pandas_edgelist(nx.gnm_random_graph(80, 400, seed=0))


def test_a_parquet_folder_counts_by_its_contents(tmp_path, capsys):
    (folder := tmp_path / "edges").mkdir()
    EDGES.to_parquet(folder / "part-0.parquet")
    words = [*QUICK, f"dataset.edges={folder}", f"out={tmp_path / 'run'}"]
    run(*words)
    (EDGES[:5] + 1000).to_parquet(folder / "part-1.parquet")
    assert "its input 'data' differs" in refusal(capsys, *words)


def test_ratings_give_only_links_between_users_and_films(tmp_path):
    ratings = pd.DataFrame({"userId": EDGES["source"] % 20, "movieId": EDGES["target"]})
    ratings.to_csv(path := tmp_path / "ratings.csv", index=False)
    run(*QUICK, f"dataset.edges={path}", f"out={tmp_path / 'run'}")
    links = pd.read_csv(tmp_path / "run/predictions.csv")
    for side, other in (("userId", "movieId"), ("movieId", "userId")):
        targets = links["target"][links["side"] == side]
        assert len(targets) and targets.isin(ratings[other]).all()
