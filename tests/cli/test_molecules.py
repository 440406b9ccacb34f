"""Tables of SMILES, from the command and from Python, with the fingerprints."""

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

import eautogr
from eautogr_cli.main import main
from runners.algos.fingerprints import environments
from runners.graphs.collections.smiles import load_smiles
from tests.cli.command import refusal, run, summary
from tests.molecules import acid_table

QUICK = {"algo": "fingerprints", "space": {"trees": 20}, "trials": 1, "val_folds": 1}
QUICK |= {"tuner": "random", "ablation_budget": 0, "isolate": False, "progress": False}


def test_atoms_share_an_identifier_exactly_where_rdkits_morgan_fingerprint_says_so(tmp_path):
    smiles = [*acid_table(40).smiles, "C[N+](C)(C)CC(=O)[O-]", "N#CC=CCl"]
    (tmp_path / "m.smi").write_text("\n".join(smiles))
    graphs = load_smiles(tmp_path / "m.smi").graphs
    theirs = np.zeros((3, graphs.nodes), np.int64)
    morgan = rdFingerprintGenerator.GetMorganGenerator(2, includeRedundantEnvironments=True)
    for first, text in zip(graphs.starts, smiles, strict=False):
        (output := rdFingerprintGenerator.AdditionalOutput()).AllocateBitInfoMap()
        morgan.GetSparseCountFingerprint(Chem.MolFromSmiles(text), additionalOutput=output)
        for identifier, places in output.GetBitInfoMap().items():
            for atom, radius in places:
                theirs[radius, first + atom] = identifier
    ours = environments(graphs, 2)[1]
    assert pd.factorize(ours)[0].tolist() == pd.factorize(theirs.ravel())[0].tolist()


def test_a_run_and_predict_give_every_row_and_find_the_acids_atoms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = acid_table()
    table.loc[2, ["name", "smiles"]] = "=broken", "C1CC"
    table.to_csv("m.csv", index=False)
    keys = ["algo.members=[majority_class,fingerprints]", "algo.space.fingerprints.trees=30"]
    run("dataset=smiles", "dataset.path=m.csv", *keys, "trials=0", "ablation_budget=0", "out=run")
    found = pd.read_csv("run/predictions.csv")
    assert found.smiles.equals(table.smiles) and found.true_label.equals(table.acid)
    assert found.graph[2] == "'=broken" and "line 4 does not parse" in found.error[2]
    assert found.label.isna().equals(found.error.notna()) and found.error.count() == 1
    assert summary(tmp_path / "run")["best"]["test"] == 1
    assert (tmp_path / "run/critical.png").stat().st_size > 10_000

    new = ["[H]C([H])(c1ccccc1)C(=O)O[H]", "c1ccc", "CCCc1ccccc1"]
    pd.DataFrame({"SMILES": new, "vendor": ["a", "b", "a"]}).to_csv("new.csv", index=False)
    assert main(["predict", "run", "dataset=smiles", "dataset.path=new.csv", "out=new"]) == 0
    found, atoms = pd.read_csv("new/predictions.csv"), pd.read_csv("new/critical.csv")
    assert found.label.fillna(-1).tolist() == [1, -1, 0] and "true_label" not in found
    assert set(atoms.node[atoms.graph == 1][:3]) == {9, 10, 11}  # the COOH


def test_python_takes_a_frame_a_series_and_a_list_and_keeps_their_index(monkeypatch):
    monkeypatch.setattr("runners.tasks.critical.parts.draw_critical", lambda *given: True)
    table = acid_table().astype({"acid": bool}).sample(frac=1, random_state=0)
    table.loc[7, "smiles"] = None
    result = eautogr.tune(table, **QUICK)
    found = result.predictions
    assert found.index.equals(table.index) and found.true_label.tolist() == table.acid.tolist()
    assert found.index[found.error != ""].tolist() == [7] and np.isnan(found.probability[7])
    for same in ((table.smiles, table.acid.sort_index()), (list(table.smiles), list(table.acid))):
        again = eautogr.tune(*same, **QUICK).predictions
        np.testing.assert_array_equal(again.probability, found.probability)
    new = pd.Series({"acid": "OC(=O)CCc1ccccc1", "ketone": "CC(=O)CCc1ccccc1"})
    assert result.predict(new).label.to_dict() == {"acid": True, "ketone": False}
    assert result.predict(list(new)).label.tolist() == [True, False]
    assert result.predict(new["acid"]).label.tolist() == [True]


def test_a_named_column_is_learnt_from_and_needed_for_new_molecules(monkeypatch):
    monkeypatch.setattr("runners.tasks.critical.parts.draw_critical", lambda *given: True)
    table = acid_table().assign(dose=np.random.default_rng(0).permutation(80) * 1.0)
    table["toxic"], table["part"] = table.dose > 40, ["train"] * 60 + ["test"] * 20
    keys = QUICK | {"space": {"trees": 20, "share": 1}, "split": "part", "id_column": "name"}
    result = eautogr.tune(table, "toxic", ["dose"], **keys)
    assert result.test > 0.9 and result.predictions.split["m60"] == "test"
    new = table.iloc[[0, 0]].assign(name=["low", "high"], dose=[1, 79])
    assert result.predict(new).label.to_dict() == {"low": False, "high": True}
    with pytest.raises(eautogr.InputError, match="no column 'dose'"):
        result.predict(["CCO"])


def test_the_removal_check_skips_molecules_on_which_the_final_model_disagrees(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("runners.tasks.critical.parts.draw_critical", lambda *given: True)
    table = acid_table(120).drop_duplicates("smiles")
    table["acid"] = np.random.default_rng(0).integers(2, size=len(table))
    split = ["train"] * (len(table) - 20) + ["test"] * 20
    keys = QUICK | {"algo": ["wl_linear"], "space": {"wl_linear": {"norm": 100}}, "trials": 0}
    assert eautogr.tune(table, split=split, out=tmp_path, **keys).test < 0.8
    assert pd.read_csv(tmp_path / "critical_removal.csv").probability.min() >= 0.5


def test_measurements_are_refused(tmp_path, capsys):
    acid_table().assign(acid=np.arange(80) / 7).to_csv(tmp_path / "m.csv", index=False)
    assert "no regression" in refusal(capsys, "dataset=smiles", f"dataset.path={tmp_path}/m.csv")


def test_other_collections_do_without_the_fingerprints(tmp_path, capsys):
    data = "dataset=isomers", f"out={tmp_path}"
    assert "dataset=smiles" in refusal(capsys, *data, "algo=fingerprints")
    run(*data, "algo.members=[majority_class,fingerprints]", "trials=0", "task.val_folds=1")
    assert "fingerprints" not in str(summary(tmp_path) | {"keys": None})
