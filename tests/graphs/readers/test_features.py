import json

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from runners.graphs.readers.file import load
from tests.graphs.readers.files import read, refusal, said, write

EDGES = "source,target\na,b\nb,c\nc,d\nd,e\n"
CLEAN = (
    "node,income,city,clicks\n"
    "c,1200.5,Paris,0\na,300,New York,8\nb,,Paris,0\ne,90.25,,2\nd,4000,New York,0\n"
)
INCOME = StandardScaler().fit([[300], [1200.5], [4000], [90.25]])
EXPECTED = np.hstack(
    [
        INCOME.transform([[300], [750.25], [1200.5], [4000], [90.25]]),
        OneHotEncoder(sparse_output=False).fit_transform([[1], [2], [2], [1], [3]])[:, :2],
        [[1], [0], [0], [0], [0.25]],
    ]
)
SAVED = {
    "clean": CLEAN,
    "no header": CLEAN.partition("\n")[2],
    "numbered columns": CLEAN.replace("node,income,city,clicks", "paper,0,1,2"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "currency": CLEAN.replace("1200.5", '"$1,200.50"'),
    "NaN": CLEAN.replace("b,,", "b,NaN,"),
    "n/a": CLEAN.replace(",,", ",n/a,"),
    "other spelling": CLEAN.replace("New York,8", "new\xa0york,8"),
    "repeated row": CLEAN + "b,,Paris,0\n",
    "total": CLEAN + "Total,5590.75,,10\n",
    "constant column": CLEAN.replace("\n", ",1\n").replace("clicks,1", "clicks,one"),
    "groups above the header": "Who,Values,,\n" + CLEAN,
    "two header rows": "Values,,,\n" + CLEAN,
}


@pytest.mark.parametrize("way", SAVED)
def test_columns_are_scaled_encoded_and_filled(tmp_path, way):
    features = read(tmp_path, EDGES, None, SAVED[way]).graph.features
    assert features.dtype == np.float32
    np.testing.assert_allclose(features.toarray(), EXPECTED, atol=1e-6)


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"])
def test_dates_become_numbers(tmp_path, style):
    days = pd.to_datetime("2024-01-01") + pd.to_timedelta([0, 10, 20, 50, 70], "D")
    text = pd.DataFrame({"node": list("abcde"), "joined": days.strftime(style)}).to_csv(index=False)
    expected = StandardScaler().fit_transform([[0], [10], [20], [50], [70]])
    features = read(tmp_path, EDGES, None, text).graph.features
    np.testing.assert_allclose(features.toarray(), expected, atol=1e-6)


def test_a_schema_encodes_a_new_table_as_it_did_the_old(tmp_path):
    schema = json.loads(json.dumps(read(tmp_path, EDGES, None, CLEAN).feature_schema))
    new = "node,Clicks,extra,city,income\nx,16,1,PARIS,300\ny,,2,Rome,\n"
    dataset = read(tmp_path, "from,to\nx,y\ny,z\n", None, new, feature_schema=schema)
    gap = EXPECTED[1, 0]
    expected = [[EXPECTED[0, 0], 0, 1, 2], [gap, 0, 0, 0], [gap, 0, 0, 0]]
    np.testing.assert_allclose(dataset.graph.features.toarray(), expected, atol=1e-6)
    assert "rare or new category" in said(dataset) and "('extra'): unused" in said(dataset)
    lacking = "node,income,clicks\na,1,1\n"
    assert "no column 'city'" in refusal(tmp_path, EDGES, None, lacking, feature_schema=schema)
    assert "dataset.features" in refusal(tmp_path, EDGES, feature_schema=schema)


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    label = random.choice(["art", "law", "sport"], 120)
    return pd.DataFrame({"node": np.arange(120), "label": label, "age": random.normal(size=120)})


CHAIN = "".join(f"{i} {i + 1}\n" for i in range(119))


def columns_used(dataset):
    return [encoding["column"] for encoding in dataset.feature_schema]


def test_one_table_as_labels_and_features_leaks_nothing(tmp_path, people):
    edges = write(tmp_path / "edges.txt", CHAIN)
    nodes = write(tmp_path / "nodes.csv", people.rename(columns={"label": "field"}).to_csv())
    assert columns_used(load(edges, nodes, nodes, label_column="field")) == ["age"]
    assert columns_used(load(edges, None, nodes, label_column="field")) == ["age"]
    write(nodes, people.to_csv(index=False, header=False))
    assert columns_used(load(edges, nodes, nodes, label_column="2")) == ["3"]


LEAKS = {
    "the same name": lambda label: {"Label": label},
    "another name": lambda label: {"field": label.str.upper()},
    "a part of them": lambda label: {"field": label.where(label.index % 2 == 0)},
    "a few corrected": lambda label: {"field": label.where(label.index > 5, "art")},
    "codes": lambda label: {"y": label.factorize()[0]},
    "dummies": lambda label: pd.get_dummies(label, prefix="is").to_dict("series"),
    "a split": lambda label: {"split": label.index % 5},
    "a flag": lambda label: {"runs": label == "sport"},
    "nameless dummies": lambda label: {"c0": 1 * (label == "art"), "c1": 1 * (label == "law")},
    "codes with gaps": lambda label: {
        "y": pd.Series(label.factorize()[0]).where(label.index % 3 > 0)
    },
    "a value for one class": lambda label: {
        "left": pd.Series(label.index * 1.5).where(label == "art")
    },
    "a vector": lambda label: {
        "v": [str([1.0 * (own == c) for c in ("art", "law")]) for own in label]
    },
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_copy_of_the_labels_is_no_feature(tmp_path, people, leak):
    features = people[["node", "age"]].assign(**LEAKS[leak](people["label"]))
    labels = people[["node", "label"]].to_csv(index=False)
    dataset = read(tmp_path, CHAIN, labels, features.to_csv(index=False))
    assert columns_used(dataset) == ["age"] and "no feature may tell the label" in said(dataset)


def test_a_copy_of_several_labels_is_no_feature(tmp_path, people):
    people["label"] = people["label"].where(people.index % 3 > 0, "art;law")
    features = people.rename(columns={"label": "fields"}).to_csv(index=False)
    dataset = read(tmp_path, CHAIN, people.to_csv(index=False), features)
    assert dataset.labels.multi_label and columns_used(dataset) == ["age"]


def test_a_code_of_the_labels_can_be_kept(tmp_path, people):
    table = people.assign(y=people["label"].factorize()[0], z=people["label"] == "art")
    text = table.to_csv(index=False)
    dataset = read(tmp_path, CHAIN, text, text, keep_columns=["y"])
    assert columns_used(dataset) == ["age", "y"] and "'z'): no feature" in said(dataset)
    assert "no column 'w'" in refusal(tmp_path, CHAIN, text, text, keep_columns=["w"])


def test_a_one_hot_label_inside_a_matrix_is_set_aside_also_for_new_data(tmp_path, people):
    noise = np.random.default_rng(0).integers(0, 2, (120, 3))
    np.save(tmp_path / "x.npy", np.hstack([noise[:, :1], pd.get_dummies(people["label"]), noise]))
    edges = write(tmp_path / "edges.txt", CHAIN)
    labels = write(tmp_path / "labels.csv", people[["node", "label"]].to_csv(index=False))
    dataset = load(edges, labels, tmp_path / "x.npy")
    assert np.array_equal(dataset.graph.features.toarray(), np.hstack([noise[:, :1], noise]))
    assert "places '2', '3', '4' of column 'features'" in said(dataset)
    schema = json.loads(json.dumps(dataset.feature_schema))
    again = load(edges, None, tmp_path / "x.npy", feature_schema=schema)
    assert (again.graph.features != dataset.graph.features).nnz == 0
    assert (
        load(edges, labels, tmp_path / "x.npy", keep_columns="features").graph.features.shape[1]
        == 7
    )


def test_a_code_is_a_leak_although_a_few_labels_were_corrected(tmp_path):
    codes = np.arange(900) % 3
    table = pd.DataFrame(
        {"node": range(900), "label": np.array(list("abc"))[codes], "y": codes + 5}
    )
    table.loc[[0, 1], "label"] = "c"
    text = table.assign(age=np.arange(900) % 41).to_csv(index=False)
    chain = "".join(f"{i} {i + 1}\n" for i in range(899))
    assert columns_used(read(tmp_path, chain, text, text)) == ["age"]


def test_a_rare_word_that_matches_a_tiny_class_by_chance_stays(tmp_path, people):
    people.loc[7, "label"] = "rare"
    text = people.assign(word=1 * (people.index == 7)).to_csv(index=False)
    assert columns_used(read(tmp_path, CHAIN, text, text)) == ["age", "word"]


def test_a_good_feature_stays(tmp_path, people):
    sporty = (people["label"] == "sport").astype(int).where(people.index > 9, 1)
    features = people[["node"]].assign(
        runs=sporty, club=people["label"].str[0].where(people.index > 9, "a")
    )
    dataset = read(tmp_path, CHAIN, people.to_csv(index=False), features.to_csv(index=False))
    assert columns_used(dataset) == ["runs", "club"]


def test_names_are_no_categories_and_codes_can_be(tmp_path, people):
    table = people.assign(remark=[f"person {i}" for i in range(120)], zone=people.index % 3 + 10)
    text = table.to_csv(index=False)
    assert columns_used(read(tmp_path, CHAIN, None, text)) == ["age", "zone"]
    dataset = read(tmp_path, CHAIN, None, text, categorical_columns=["zone"], ignore_columns="age")
    assert (dataset.graph.features.toarray() == np.eye(3)[people.index % 3]).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            CLEAN.replace(",8", ",about 8"),
            "line 3: 'about 8' in column 'clicks' is no finite number",
        ),
        (CLEAN.replace(",8", ",inf"), "line 3: 'inf' in column 'clicks' is no finite number"),
        (CLEAN + "a,1,Paris,0\n", "line 7: its node has other features in line 3"),
        (CLEAN + "f,1\n", "line 7: 2 cells"),
        ("node,label\na,x\nb,y\n", "no column that can be a feature"),
        ("node,x\nq,1\nr,2\ns,3\n", "3 of the 3 ids"),
        ("node,x,x\na,1,2\nb,2,1\n", "2 columns named 'x'"),
    ],
)
def test_bad_features_are_explained(tmp_path, text, cause):
    assert cause in refusal(tmp_path, EDGES, None, text)


def test_a_models_category_is_no_gap_where_it_stands_alone(tmp_path):
    schema = read(tmp_path, EDGES, None, "node,zone\na,EU\nb,NA\nc,EU\n").feature_schema
    new = read(tmp_path, EDGES, None, "node,zone\na,NA\nb,NA\nc,NA\n", feature_schema=schema)
    assert new.graph.features.toarray()[0].tolist() == [0, 1]
