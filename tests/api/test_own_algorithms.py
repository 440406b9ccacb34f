import re
import sys
import threading
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCN, global_max_pool

import eautogr
from eautogr_cli.main import main
from runners.study.own_code import fingerprint
from tests.api.calls import CLASSES, FEATURES, GRAPH, LABELS, PARTS, pyg_data, tune
from tests.cli.command import run, summary
from tests.collections import marked_trees
from tests.docs.pages import ROOT


class Net(GCN, eautogr.NodeModel):
    pass


def train(kind, data, lr):
    graph, net = data.pyg, kind(4, 8, 2, data.class_count, dropout=0.2)
    optimiser = torch.optim.Adam(net.parameters(), lr)
    for _ in range(30):
        optimiser.zero_grad()
        logits = net(graph.x, graph.edge_index)[graph.train_mask]
        torch.nn.functional.cross_entropy(logits, graph.y[graph.train_mask]).backward()
        optimiser.step()
    return net


def test_a_network_is_scored_by_its_own_logits_saved_and_applied(tmp_path):
    nets, data = [], pyg_data()

    def keeping(data, lr):
        nets.append(train(Net, data, lr))
        return nets[-1]

    result = tune(data, algo=keeping, space={"lr": 0.05}, out=tmp_path)
    (net,) = nets
    own = net.eval()(data.x, data.edge_index).argmax(dim=1).numpy()
    assert result.val == np.mean((own == CLASSES)[PARTS == "val"])
    assert result.test == np.mean((own == CLASSES)[PARTS == "test"]) > 0.9
    part = data.subgraph(torch.arange(40, 110))
    expected = net(part.x, part.edge_index).argmax(dim=1).tolist()
    assert eautogr.load(tmp_path).predict(part).label.tolist() == expected


def test_a_plain_module_repeats_without_a_seed_and_says_how_to_carry_over():
    first, second = (tune(pyg_data(), algo=partial(train, GCN), space={"lr": 0.05}) for _ in "ab")
    assert first.embeddings.equals(second.embeddings)
    with pytest.raises(eautogr.InputError, match="must return a NodeModel"):
        first.predict(pyg_data(x=FEATURES + 1))


@pytest.mark.parametrize("as_class", [False, True])
def test_it_can_ask_for_the_validation_score_and_never_sees_another_label(as_class):
    seen, scores = set(), []
    guesses = np.where(np.arange(150) % 4, CLASSES, 2 - CLASSES)

    def fit(data):
        seen.update(data.train_nodes.tolist(), np.flatnonzero(data.pyg.y >= 0).tolist())
        output = eautogr.Embedding(class_logits=np.eye(3)[guesses])
        scores.append(data.score(output))
        return output

    class Asking(eautogr.NodeAlgorithm):
        def fit(self, data, params, seed, threads):
            return fit(data)

    result = tune(pyg_data(), algo=Asking if as_class else fit)
    assert seen == set(np.flatnonzero(PARTS == "train"))
    assert scores == [result.val] == [np.mean((guesses == CLASSES)[PARTS == "val"])]
    assert result.embeddings is None


def test_the_last_fit_for_links_has_all_edges_and_stops_where_the_winner_did():
    fits = []

    def smooth(data):
        vectors, scores = np.random.normal(size=(data.graph.nodes, 16)), [-1]
        while len(scores) < 2 or scores[-1] > scores[-2]:
            vectors = (data.graph.adjacency @ vectors + vectors) / (data.graph.degrees[:, None] + 1)
            scores.append(data.score(vectors))
        fits.append((data.graph.edges, scores))
        return vectors

    tune(GRAPH, algo=smooth, metric="auc")
    assert fits[0][0] < fits[1][0] == GRAPH.size() and fits[0][1] == fits[1][1]


@dataclass
class Mixed(eautogr.NodeModel):
    share: float

    def embed_nodes(self, data):
        features = data.graph.features.toarray()
        return features + self.share * data.graph.adjacency @ features


def test_a_model_of_vectors_is_saved_with_its_classifier_and_runs_in_workers():
    def mixed(data, params, seed):
        return Mixed(params["share"])

    space = {"share": (0.1, 1.0)}
    result = tune(GRAPH, LABELS, FEATURES, algo=mixed, space=space, trials=2, isolate=True)
    order = np.arange(150)[::-1]
    turned = pyg_data().subgraph(torch.tensor(order.copy()))
    assert (result.predict(turned).label == CLASSES[order]).mean() > 0.9
    np.testing.assert_allclose(result.embed(turned), result.embeddings.loc[order], atol=1e-4)


def test_a_model_that_its_file_cannot_bring_back_is_not_saved():
    class Forgetful(torch.nn.Linear, eautogr.NodeModel):
        shift = 0

        def forward(self, x, edge_index):
            return super().forward(x) + self.shift

    def fit(data):
        model = Forgetful(4, 5)
        model.shift = 1  # which is neither an argument nor a weight
        return model

    result = tune(pyg_data(), algo=fit)
    assert any("not saved" in note and "other outputs" in note for note in result.summary["notes"])
    with pytest.raises(eautogr.InputError, match="could not be saved"):
        result.predict(pyg_data())


class Pooled(torch.nn.Linear, eautogr.GraphModel):
    def forward(self, x, edge_index, batch):
        return super().forward(global_max_pool(x, batch))


def test_a_function_classifies_graphs():
    def fit(data, lr):
        (batch,), scores = DataLoader(data.pyg, 1000), []
        net = Pooled(batch.num_features, data.class_count)
        optimiser = torch.optim.Adam(net.parameters(), lr)
        while scores[-20:] != [1] * 20 and len(scores) < 300:
            optimiser.zero_grad()
            logits = net(batch.x, batch.edge_index, batch.batch)
            torch.nn.functional.cross_entropy(logits, batch.y).backward()
            optimiser.step()
            scores.append(data.score(net))
        return net

    result = tune(*marked_trees(60), algo=fit, space={"lr": 0.1})
    trees, marks = marked_trees(9, seed=500)
    assert result.test == 1 and result.predict(trees).label.tolist() == marks
    assert result.predict(trees[1:2]).label.tolist() == marks[1:2]  # it lacks one of the labels


def test_a_failing_function_is_reported_with_its_line():
    def broken(data):
        return data.nothing

    with pytest.raises(
        eautogr.InputError, match=r"no attribute 'nothing' \(test_own_algo"
    ) as error:
        tune(GRAPH, algo=broken)
    assert not error.value.__notes__


def notebook(source):
    exec(source, names := {"__name__": "__main__"})
    return names["fit"]


CELL = """
import numpy as np
SIZE, TABLE, unused = 4, np.arange(3), 0
class Helper:
    def draw(self, nodes): return np.random.rand(nodes, SIZE) + TABLE[1]
def fit(data, shift=0): return [Helper().draw(data.graph.nodes) + shift for _ in "a"][0]
"""


@pytest.mark.parametrize(
    "edit",
    ["= 4,|= 5,", "arange(3)|arange(1, 4)", "rand(|randn(", "shift=0|shift=1", "+ shift|- shift"],
)
def test_editing_notebook_code_or_what_it_reads_is_another_study(edit, tmp_path):
    assert fingerprint(notebook(CELL)) == fingerprint(
        notebook("\n\n" + CELL.replace(", 0\n", ", 1\n"))
    )
    tune(GRAPH, algo=notebook(CELL), out=tmp_path)
    with pytest.raises(eautogr.InputError, match="'algo_code' differs"):
        tune(GRAPH, algo=notebook(CELL.replace(*edit.split("|"))), out=tmp_path)


def test_an_instances_settings_are_part_of_the_study(tmp_path):
    @dataclass
    class Wide(eautogr.NodeAlgorithm):
        size: int

        def fit(self, data, params, seed, threads):
            return np.random.rand(data.graph.nodes, self.size)

    assert tune(GRAPH, algo=Wide(3), out=tmp_path).embeddings.shape == (150, 3)
    tune(GRAPH, algo=Wide(3), out=tmp_path)
    with pytest.raises(eautogr.InputError, match="another study"):
        tune(GRAPH, algo=Wide(4), out=tmp_path)


def test_a_class_from_a_file_is_the_commands_study_and_its_model_the_commands_too(
    tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(folder := str(ROOT / "tests/format1/mine"))
    from climb import Climb
    from smoothing import Smoothing

    run("--config-dir", folder, "algo=smoothing", "tuner=random", "trials=1", f"out={tmp_path}/a")
    space = {"steps": (1, 20), "keep": (0.01, 0.9, "log"), "dimension": [32, 64, 128]}
    result = tune("demo", algo=Smoothing, space=space, trials=2, out=tmp_path / "a")
    assert summary(tmp_path / "a")["trials"] == 2 == len(result.trials)
    reasons = tune("demo", tuner=Climb(0.1), trials=2).trials.reason
    assert reasons[1] == "A step from the best trial."

    example = ["--config-dir", ROOT / "examples/graphsage", "algo=graphsage", "algo.space.epochs=9"]
    run(*example, "tuner=random", "trials=1", f"out={tmp_path}/b")
    assert main(["predict", f"{tmp_path}/b", "dataset=demo", f"out={tmp_path}/c"]) == 0
    then, now = (pd.read_csv(tmp_path / name / "predictions.csv", index_col=0) for name in "bc")
    pd.testing.assert_frame_equal(now.loc[then.index], then)


@pytest.mark.parametrize(
    "source",
    [
        "import helper_one as helper\ndef fit(data): return helper.draw(data)",
        "def fit(data):\n    from helper_two import draw\n    return draw(data)",
    ],
)
def test_the_users_modules_count_too(source, tmp_path, monkeypatch):
    name = re.search(r"helper_\w+", source)[0]
    text = (
        "import numpy\nSIZE = 4\ndef draw(data): return numpy.random.rand(data.graph.nodes, SIZE)"
    )
    (path := tmp_path / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    tune(GRAPH, algo=(fit := notebook(source)), out=tmp_path / "run")
    tune(GRAPH, algo=fit, out=tmp_path / "run")
    sys.modules[name].SIZE = 5
    with pytest.raises(eautogr.InputError, match=rf"{name}.SIZE, which differs.*isolate=False"):
        tune(GRAPH, algo=fit, isolate=True)
    with pytest.raises(eautogr.InputError, match="another study"):
        tune(GRAPH, algo=fit, out=tmp_path / "run")
    sys.modules[name].SIZE = 4
    path.write_text(text.replace("rand(", "randn("))
    with pytest.raises(eautogr.InputError, match=f"'{name}.py' differs"):
        tune(GRAPH, algo=fit, out=tmp_path / "run")


def test_a_mended_function_takes_the_folder_of_its_failures(tmp_path):
    with pytest.raises(eautogr.InputError, match="line 1, in fit"):
        tune(GRAPH, algo=notebook("def fit(data): return 1 / 0"), out=tmp_path)
    assert tune(GRAPH, algo=notebook(CELL), out=tmp_path).trials.status.tolist() == ["ok"]


def test_a_module_says_whether_it_uses_the_weights():
    class Weighted(Net):
        uses_edge_weight = True

    data = pyg_data()
    data.edge_weight = 1 + data.edge_index.sum(dim=0) % 7.0
    with pytest.raises(eautogr.InputError, match="uses_edge_weight = True"):
        tune(data, algo=lambda data: Net(4, 8, 2, 3))
    net = Weighted(4, 8, 2, 3)
    expected = net(data.x, data.edge_index, data.edge_weight).detach()
    np.testing.assert_allclose(tune(data, algo=lambda data: net).embeddings, expected, atol=1e-5)
    with pytest.raises(eautogr.InputError, match=r"must take \(x, edge_index\)"):
        tune(data, algo=lambda data: torch.nn.Linear(4, 3))


def test_a_result_keeps_its_class_when_the_cell_is_run_again():
    cell = """import eautogr
class Scaled(eautogr.NodeModel):
    def embed_nodes(self, data): return 1 * data.graph.features.toarray()
def fit(data): return Scaled()"""
    result = tune(pyg_data(), algo=notebook(cell))
    later = tune(pyg_data(), algo=notebook(cell.replace("1 *", "2 *")))
    np.testing.assert_allclose(result.embed(pyg_data()), FEATURES)
    np.testing.assert_allclose(later.embed(pyg_data()), 2 * FEATURES)


def test_what_cannot_reach_a_worker_is_named():
    lock = threading.Lock()
    with pytest.raises(eautogr.InputError, match=r"algo cannot be sent.*lock.*isolate=False"):
        tune(GRAPH, algo=lambda data: lock, isolate=True)


def test_the_advised_call_widens_an_own_functions_range_and_goes_on(tmp_path):
    def smoothing(data, steps, size, seed):
        vectors = np.random.default_rng(seed).normal(size=(data.graph.nodes, size))
        for _ in range(steps):
            vectors = vectors + data.graph.adjacency @ vectors
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def tune(_, **keys):
        given = {"algo": smoothing, "out": tmp_path, "ablation_budget": 5, "val_folds": 5}
        return eautogr.tune("demo", isolate=False, progress=False, **given | keys)

    first = tune(..., space={"steps": (1, 2), "size": 32}, tuner="random")
    assert first.ablations.value.tolist()[:2] == [1, 4]
    (call,) = re.findall(r"eautogr\.(tune\(.*'high': 4.*\))", repr(first))
    second = eval(call.replace("...", "..., tuner='random'"), {"tune": tune})
    assert second.best_params == {"steps": 4, "size": 32} and second.val > first.val
    assert second.trials["param.steps"].tolist()[:2] == first.trials["param.steps"].tolist()
