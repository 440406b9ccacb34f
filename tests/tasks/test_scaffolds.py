"""The scaffold split, against one that is worked out here from RDKit's scaffolds."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

from eautogr.components import build_task
from eautogr.config import job_config
from runners.errors import InputError
from runners.graphs.collections.smiles import load_smiles
from runners.tasks.splits import stopping_split
from tests.molecules import acid_table


@pytest.fixture
def problem_of(tmp_path):
    def problem_of(table, task=(), **keys):
        table.to_csv(path := tmp_path / "m.csv", index=False)
        config = job_config({"task": "graph_classification"} | dict(task))
        return build_task(config).prepare(load_smiles(path, **keys), 0, combined=True)

    return problem_of


def shared(values, *parts):
    """Whether a value is in two of the parts."""
    sets = [set(np.array(values)[part]) for part in parts]
    return len(set().union(*sets)) < sum(map(len, sets))


@pytest.mark.parametrize("seed", range(3))
def test_the_default_is_deepchems_split_and_inner_parts_keep_scaffolds_together(seed, problem_of):
    table = acid_table(200, seed)
    table.loc[:3, "smiles"] = ["CCO", "CC(=O)O", "C1C[C@H]2CCC[C@H]2C1", "C1C[C@H]2CCC[C@@H]2C1"]
    scaffolds, rows = table.smiles.map(MurckoScaffoldSmiles), defaultdict(list)
    for row, scaffold in enumerate(scaffolds):
        rows[scaffold].append(row)
    train, val, test = [], [], []
    for own in sorted(rows.values(), key=lambda own: (len(own), own[0]), reverse=True):
        fits_train, fits_val = len(train + own) <= 160, len(train + val + own) <= 180
        (train if fits_train else val if fits_val else test).extend(own)
    problem = problem_of(table)
    assert [*map(list, problem.split.parts.values())] == [*map(sorted, (train, val, test))]
    assert len(problem.folds) == 5
    for fold in problem.folds:
        stopping = stopping_split(fold.split.train, fold.groups)
        assert not shared(scaffolds, stopping.train, stopping.val, fold.split.val, test)


def test_ten_folds_of_scaffolds_test_each_molecule_once(problem_of):
    table = acid_table(100)
    scaffolds, tested = table.smiles.map(MurckoScaffoldSmiles), []
    for fold in range(10):
        split = problem_of(table, {"task.fold": fold}, scaffolds="folds").split
        assert not shared(scaffolds, *split.parts.values())
        tested += split.test.tolist()
    assert sorted(tested) == [*range(100)]
    with pytest.raises(InputError, match=r"dataset\.scaffolds=folds"):
        problem_of(table, {"task.fold": 1})


def test_a_part_with_one_class_gives_way_to_stratified_folds_of_scaffolds(problem_of):
    smiles = [f"{'OC(=O)' * (size > 22)}C1{'C' * size}1" for size in range(2, 42)]
    table = pd.DataFrame({"smiles": smiles, "acid": np.arange(2, 42) > 22})
    problem = problem_of(table, {"task.metric": "auc"})
    assert "with one class" in problem.facts[0]
    assert all(table.acid[part].nunique() == 2 for part in problem.split.parts.values())


@pytest.mark.parametrize(("end", "use"), [("", "split"), ("c1ccccc1", "ignore")])
def test_duplicates_stay_together_where_scaffolds_cannot(end, use, problem_of):
    smiles = [f"{start}{'C' * size}{end}" for size in range(1, 13) for start in ("O", "[H]O", "C")]
    table = pd.DataFrame({"smiles": smiles, "y": [1, 1, 0] * 12, "dose": np.arange(36) + 0.5})
    split = problem_of(table, scaffolds=use, attribute_columns=["dose"]).split
    assert not shared([each.removeprefix("[H]") for each in smiles], *split.parts.values())
    if end:
        with pytest.raises(InputError, match=r"1 scaffold, .* dataset\.scaffolds=ignore"):
            problem_of(table)


def test_ones_own_split_may_be_a_column_or_a_file_and_may_list_failures(problem_of, tmp_path):
    table = acid_table(41).assign(split=["test"] * 11 + ["valid"] * 6 + ["train"] * 24)
    table.loc[0, "smiles"] = "C1"
    with pytest.raises(InputError, match=r"task\.split_file"):
        problem_of(table)
    table[["name", "split"]][::-1].to_csv(tmp_path / "split.csv", index=False)
    for file, left_out in (("m.csv", "name"), ("split.csv", "split")):
        split = problem_of(table.drop(columns=left_out), {"task.split_file": str(tmp_path / file)})
        assert split.split.test.tolist() == [*range(10)] and len(split.split.val) == 6
