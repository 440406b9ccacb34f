import unicodedata

import pytest

from tests.graphs.readers.files import classes, read, refusal, said

EDGES = "source,target\n007,7\n7,NA\nNA,Zoë\nZoë,O'Neil\n"
CLEAN = "node,label\n007,fine art\n7,sport\nZoë,sport\nO'Neil,fine art\n"
EXPECTED = {"007": {"fine art"}, "7": {"sport"}, "Zoë": {"sport"}, "O'Neil": {"fine art"}}
LINES = CLEAN.splitlines()

SAVED = {
    "clean": CLEAN,
    "no header": CLEAN.partition("\n")[2],
    "own header": CLEAN.replace("node,label", "person,hobby"),
    "title": "Hobbies of 2024,\n\n" + CLEAN.replace("node,label", "person,hobby"),
    "two header rows": "Values,\n" + CLEAN.replace("label", "hobby"),
    "label first": "".join(",".join(line.split(",")[::-1]) + "\n" for line in LINES),
    "pandas index": "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(LINES)),
    "unnamed ids": CLEAN.replace("node", ""),
    "more columns": CLEAN.replace("\n", ",1\n").replace("label,1", "Label,age"),
    "tabs": CLEAN.replace(",", "\t"),
    "empty label first": "NA,\n" + CLEAN.partition("\n")[2],
    "words for no label": CLEAN + "NA,NA\nNA,?\nNA,null\n",
    "other case": CLEAN.replace("Zoë,sport", "Zoë,SPORT"),
    "no-break space": CLEAN.replace("Neil,fine art", "Neil,fine\xa0art"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "curly apostrophe": CLEAN.replace("'", "’"),
    "repeated row": CLEAN + "7,sport\n",
    "total": CLEAN + "Total,4\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_labels(tmp_path, way):
    dataset = read(tmp_path, EDGES, SAVED[way])
    assert classes(dataset) == EXPECTED
    assert dataset.graph.nodes == 5 and dataset.default_task == "classification"


@pytest.mark.parametrize(
    "text",
    [
        "node,label\n007,1\n007,20\n7,20\nNA,3\n",
        "node,labels\n007,1;20\n7,20\nNA,3\n",
        "node,labels\n007,1 | 20\n7,20\nNA,3\n",
        'node,labels\n007,"1,20"\n7,20\nNA,3\n',
        "node,labels\n007,\"['1', '20']\"\n7,['20']\nNA,[3]\nZoë,[]\n",
        "007 1 20\n7 20\nNA 3\nZoë\n",
        "node,1,20,3\n007,1,1,0\n7,0,1,0\nNA,0,0,1\nZoë,0,0,0\n",
    ],
)
def test_several_labels_to_a_node(tmp_path, text):
    assert classes(read(tmp_path, EDGES, text)) == {"007": {"1", "20"}, "7": {"20"}, "NA": {"3"}}


def test_a_comma_inside_a_label_does_not_split_it(tmp_path):
    text = 'node,label\n007,"Health, Safety"\n7,Law\n'
    assert classes(read(tmp_path, EDGES, text)) == {"007": {"Health, Safety"}, "7": {"Law"}}
    text = 'node,label\n007,"Salem, OR"\n7,"Bend, OR"\n'
    assert "dataset.label_separator" in refusal(tmp_path, EDGES, text)
    assert classes(read(tmp_path, EDGES, text, label_separator="none"))["7"] == {"Bend, OR"}
    assert classes(read(tmp_path, EDGES, text, label_separator=","))["7"] == {"Bend", "OR"}


@pytest.mark.parametrize(
    ("cells", "options", "names"),
    [
        ("EU NA AS", {}, ["AS", "EU", "NA"]),
        ("None Mild Severe", {}, ["Mild", "None", "Severe"]),
        ("10.0 2 None", {}, ["2", "10"]),
        ("AA Aa aa", {}, ["AA", "Aa", "aa"]),
        ("+ - +", {}, ["+", "-"]),
        ("-1 0 1", {"missing": []}, ["0", "1", "-1"]),
        ("-1 1 1", {}, ["1", "-1"]),
        ("-1.0 1.0 2.0", {}, ["1", "2"]),
        ("-2 -1 1", {}, ["1", "-1", "-2"]),
        ("Unknown 1 2", {}, ["1", "2"]),
        ("known unknown known", {}, ["known", "unknown"]),
        ("unknown a b", {"missing": []}, ["a", "b", "unknown"]),
        ("-1 0 1", {"missing": [-1]}, ["0", "1"]),
        ("null yes no", {"missing": []}, ["no", "null", "yes"]),
    ],
)
def test_which_words_are_classes(tmp_path, cells, options, names):
    rows = zip(["007", "7", "NA"], cells.split(), strict=True)
    text = "node,label\n" + "".join(f"{node},{cell}\n" for node, cell in rows)
    assert read(tmp_path, EDGES, text, **options).labels.names == names


def test_minus_one_beside_0_and_1_is_asked_about(tmp_path):
    assert "dataset.missing=[-1]" in refusal(tmp_path, EDGES, "node,label\n007,-1\n7,0\nNA,1\n")


def test_a_node_that_only_the_labels_name_is_kept(tmp_path):
    dataset = read(tmp_path, EDGES, "Ann,sport\n" + SAVED["no header"])
    assert classes(dataset) == EXPECTED | {"Ann": {"sport"}}
    assert "1 isolated node" in said(dataset) and "kept 1 node that no edge names" in said(dataset)


def test_ids_that_mostly_miss_are_shown_beside_the_graphs(tmp_path):
    message = refusal(tmp_path, EDGES, "node,label\nu1,a\nu2,b\nu3,a\n7,b\n")
    assert "3 of the 4 ids" in message and "'u1', 'u2'" in message and "'007', '7'" in message


@pytest.mark.parametrize("retyped", ["501", "00501.0", "ann"])
def test_an_id_that_a_spreadsheet_retyped_is_not_a_new_node(tmp_path, retyped):
    message = refusal(tmp_path, "00501,b\nb,c\nc,Ann\n", f"node,label\nb,x\nc,y\n{retyped},x\n")
    assert "line 4" in message and "Ids must match exactly" in message


def test_row_numbers_are_not_taken_for_ids(tmp_path):
    edges = "0 1\n1 2\n2 3\n"
    dataset = read(tmp_path, edges, ",paper,label\n0,3,a\n1,2,b\n2,9,b\n")
    assert classes(dataset) == {"3": {"a"}, "2": {"b"}, "9": {"b"}}
    assert "'p3'" in refusal(tmp_path, edges, ",id,label\n0,p3,a\n1,p2,b\n2,p1,b\n")
    assert classes(read(tmp_path, edges, ",club\n0,1\n1,0\n")) == {"0": {"1"}, "1": {"0"}}


def test_columns_can_be_named(tmp_path):
    text = "age,who,hobby\n30,007,a\n40,7,b\n"
    assert "dataset.id_column" in refusal(tmp_path, EDGES, text)
    assert "dataset.label_column" in refusal(tmp_path, EDGES, text, id_column="who")
    assert "no column 'whom'" in refusal(tmp_path, EDGES, text, id_column="whom")
    dataset = read(tmp_path, EDGES, text, id_column="who", label_column="hobby")
    assert classes(dataset) == {"007": {"a"}, "7": {"b"}} and "('age'): unused" in said(dataset)


def test_hashtags_can_have_labels(tmp_path):
    dataset = read(tmp_path, "ann,#ai\nann,#ml\n", "# topics\n#ai,x\nann,y\n#ml,y\n")
    assert classes(dataset) == {"#ai": {"x"}, "ann": {"y"}, "#ml": {"y"}}


def test_what_cannot_be_classes_is_refused(tmp_path):
    assert "1 value for 2 nodes" in refusal(tmp_path, EDGES, "node,label\n007,a\n7,a\n")
    assert "0 values" in refusal(tmp_path, EDGES, "node,label\n007,\n7,\n")
    edges = "".join(f"{i} {i + 1}\n" for i in range(30))
    names = "Id,Label\n" + "".join(f"{i},name {i}\n" for i in range(30))
    assert "30 values for 30 nodes" in refusal(tmp_path, edges, names)


def test_labels_of_a_two_sided_graph_go_to_their_side(tmp_path):
    def labelled(text):
        dataset = read(tmp_path, "user,item\n7,7\n7,8\n8,7\n8,9\n8,10\n", text, bipartite=True)
        return dataset.labels.labelled.tolist()

    assert labelled("item_id,label\n7,a\n8,b\n") == [2, 3]
    assert labelled("user,label\n7,a\n8,b\n") == [0, 1]
    assert labelled("node,label\n9,a\n10,b\n") == [4, 5]
    assert labelled("node,side,label\n7,user,a\n7,Item,b\n") == [0, 2]
    assert "either side" in refusal("node,label\n7,a\n8,b\n", reader=labelled)
