"""Text formats of the field that are not quite tables, rewritten as tables."""

import re

import pyarrow as pa
import pyarrow.compute as pc

_NETWORKX = r"^([^#%].*?|[#%]\S.*?)([ \t,;])\{('.*)?\}\s*$"
_WEIGHT = r"^(.*?)([ \t,;])\{(?:.*, )?'weight': (?:np\.\w+\()?([^,})]+).*\}\s*$"


def without_attributes(
    lines: pa.ChunkedArray, sample: list[str]
) -> tuple[pa.ChunkedArray, list[str]]:
    """Lines such as `a b {'weight': 2}`, from `networkx.write_edgelist`, and their columns.

    Other files come back as they are, with no column names.
    """
    if not all(re.match(_NETWORKX, line) for line in sample):
        return lines, []
    if not pc.any(pc.match_substring(lines, "'weight': ")).as_py():
        return pc.replace_substring_regex(lines, _NETWORKX, r"\1"), ["source", "target"]
    lines = pc.replace_substring_regex(lines, _WEIGHT, r"\1\2\3")
    # As in networkx, an edge without a weight weighs 1.
    return pc.replace_substring_regex(lines, _NETWORKX, r"\1\21"), ["source", "target", "weight"]


def with_label_lists(lines: pa.ChunkedArray, sample: list[str]) -> pa.ChunkedArray:
    """Lines such as `node 3 17 20`, a node and any number of classes, as two cells each."""
    uneven = len({len(line.split()) for line in sample}) > 1
    if not uneven or not all(re.fullmatch(r"[^\s,;|]+([ \t]\d+)* *", line) for line in sample):
        return lines
    return pc.replace_substring_regex(lines, r"^([^\s#%]\S*)((?:[ \t]+\d+)*)\s*$", r'\1 "\2"')


def without_double_colons(lines: pa.ChunkedArray, sample: list[str]) -> pa.ChunkedArray:
    """Lines such as `1::1193::5`, as MovieLens has them."""
    if all(re.fullmatch(r"\d+(::[^\t]+){2,}", line) for line in sample):
        return pc.replace_substring(lines, "::", "\t")
    return lines
