"""Reading tables of SMILES."""

import sys

import numpy as np
import pytest

from runners.errors import InputError
from runners.graphs.collections.smiles import load_smiles
from runners.graphs.collections.tables import load_tables
from runners.graphs.hashing import copy_groups
from runners.graphs.readers.file import load
from tests.molecules import acid_table

TABLE = acid_table(24)


@pytest.fixture
def read(tmp_path):
    def read(content, name="mols.csv", **keys):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text)
        return load_smiles(tmp_path / name, **keys)

    return read


def test_atoms_keep_their_index_as_written_and_have_their_labels(read):
    data = read("smiles\n[Na+].[H]N([H])c1ccccc1C(=O)[O-]\n")
    graphs, ids = data.graphs, data.node_ids.astype(int)
    assert ids.tolist() == [0, 2, *range(4, 13)]
    assert graphs.node_labels.texts.tolist() == ["Na", "N", *"CCCCCCCOO"]
    assert graphs.attributes[[0, 1, 3, 10]].tolist() == [
        [1, 0, 0, 0],
        [0, 2, 0, 0],
        [0, 1, 1, 1],
        [-1, 0, 0, 0],
    ]
    ends = zip(ids[graphs.sources], ids[graphs.neighbours], strict=True)
    bonds = dict(zip(ends, graphs.edge_labels.texts, strict=True))
    assert graphs.edges == 10
    assert [bonds[2, 4], bonds[4, 9], bonds[10, 11]] == ["single", "aromatic", "double"]


def test_every_spelling_of_a_molecule_gives_one_graph_and_one_scaffold(read):
    spellings = ["Oc1ccccc1", "C1=CC=C(O[H])C=C1", "[2H]O[c:1]1cc[13cH]cc1", "Nc1ccccc1"]
    data = read("\n".join(spellings))
    assert copy_groups(data.graphs).tolist() == [0, 0, 0, 1]
    assert set(data.scaffolds) == {"c1ccccc1"}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("m.csv.gz", TABLE.to_csv),
        ("m.xlsx", TABLE.to_excel),
        ("m.parquet", TABLE.to_parquet),
        ("m.csv", lambda path: TABLE.to_csv(path, index=False, header=False)),
        ("m.csv", lambda path: TABLE.to_csv(path, index=False, header=["CID", "mol", "Class"])),
        ("m.txt", lambda path: path.write_text("Assay 7\n\n" + TABLE.to_csv(sep=";", index=False))),
        ("m.smi", lambda p: TABLE.iloc[:, [1, 0, 2]].to_csv(p, sep=" ", index=False, header=False)),
    ],
)
def test_each_form_of_a_table_gives_its_molecules(name, write, tmp_path):
    write(tmp_path / name)
    data = load_smiles(tmp_path / name)
    found = [*zip(data.graph_ids, data.smiles, map(int, data.classes.texts), strict=True)]
    assert found == [*TABLE.itertuples(index=False, name=None)]


def test_a_smi_file_has_names_with_spaces_or_none_and_may_begin_with_a_fault(read):
    data = read("C1CC open\nCCO ethyl alcohol\nC\nO water\nN water\n", "m.smi")
    ids = ["open", "ethyl alcohol", "(line 3)", "water (line 4)", "water (line 5)"]
    assert data.rows["graph"].tolist() == ids and data.graph_ids.tolist() == ids[1:]


def test_failures_are_listed_by_line_and_a_table_of_mostly_failures_is_refused(read):
    table = TABLE.copy()
    table.loc[[1, 4, 5, 9, 10], "smiles"] = ["C1CC", "", "CC O", "C(C)(C)(C)(C)C", "CCOé"]
    data = read(table)
    assert len(data.graphs) == 19 and "5 of the 24 SMILES" in data.notes[-1]
    assert "lines 3, 6, 7, 11 and 12" in data.notes[-1] and "valence" in data.rows["error"][9]
    assert data.classes.texts.astype(int).tolist() == table.acid.drop([1, 4, 5, 9, 10]).tolist()
    table.loc[16:, "smiles"] = "n/a"
    with pytest.raises(InputError, match="13 of the 24 SMILES in column 'smiles' do not parse"):
        read(table)


def test_other_columns_are_used_only_if_named_and_a_copy_of_the_label_is_not(read):
    table = TABLE.assign(num=range(24), mass=np.arange(24) + 0.5)
    assert read(table).fingerprint == read(TABLE).fingerprint
    table["code"] = 7 * table.acid
    with pytest.raises(InputError, match="holds the labels: 'acid', 'mass' or 'code'"):
        read(table)
    data = read(table, label_column="acid", attribute_columns=["mass", "code"], id_column="num")
    assert data.graphs.attribute_names[4:] == ("mass",) and data.graph_ids[3] == "3"
    assert (data.graphs.attributes[:, 4] == data.graphs.owners + 0.5).all()


def test_beside_measurements_a_column_of_other_words_is_not_taken_for_the_label(read):
    table = TABLE.drop(columns="acid").assign(pIC50=np.arange(24) / 7, relation=["=", ">"] * 12)
    with pytest.raises(InputError, match="holds the labels: 'pIC50' or 'relation'"):
        read(table)


@pytest.mark.parametrize("reader", [load, load_tables])
def test_the_readers_of_edges_name_the_reader_of_smiles(reader, tmp_path):
    TABLE.to_csv(tmp_path / "m.csv", index=False)
    with pytest.raises(InputError, match="dataset=smiles"):
        reader(tmp_path / "m.csv")


def test_edges_with_a_column_of_smiles_stay_edges(tmp_path):
    (tmp_path / "e.csv").write_text("source,target,smiles\na,b,CC\nb,c,CO\n")
    assert load(tmp_path / "e.csv").graph.edges == 2


def test_without_rdkit_the_message_names_the_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.Chem", None)
    with pytest.raises(InputError, match=r"pip install '\.\[molecules\]'"):
        read(TABLE)
