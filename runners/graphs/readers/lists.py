"""Files in which a name is followed by a list: of its neighbours, its classes or its features."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.layout import find_separator
from runners.graphs.readers.options import Options
from runners.graphs.readers.table import Table
from runners.graphs.readers.text import HASHTAG, MARKED, Text, decode
from runners.wording import counted

LISTS = pa.list_(pa.string())


def read_lists(text: Text, options: Options) -> Table:
    """One column, with the cells of each line as a list."""
    lines = [row.line for row in text.sample()]
    if all(re.fullmatch(r"[\d\s,;:\[\]]+", line) for line in lines):  # as in 0: [1, 2]
        text = Text(text.path, text.content.translate(bytes.maketrans(b",;:[]", b"     ")), " ")
    # A tab anywhere is the separator, so that names can hold spaces. That is Cytoscape's rule.
    given = options.separator or ("\t" if any("\t" in line for line in lines) else None)
    places, comments = [], []

    def lists() -> Iterator[list[str]]:
        for place, cells, line in text.rows(find_separator(text, given)):
            if re.match(MARKED, line) and not (options.hashtags and re.match(HASHTAG, line)):
                comments.append(line)
            elif any(cells):
                places.append(place)
                yield list(filter(None, cells))

    column = _in_batches(lists())
    notes = text.notes + [f"skipped {counted(len(comments), 'comment line')}."] * bool(comments)
    table = Table(text.path, ["1"], [column], np.array(places), options, has_header=False)
    return replace(table, notes=list(map(table.note, notes)))


def read_json(path: Path, options: Options) -> Any:
    text = decode(path, limits.read_bytes(path, limits.MAX_MARKUP_BYTES), options.encoding)
    with limits.reading(path, "JSON"):
        return json.loads(text.content)


def json_lists(path: Path, content: Any, options: Options) -> Table:
    """A map such as `{"a": [1, 2]}`, like lines that start with its keys."""
    if not is_map_of_lists(content):
        raise InputError(
            f'{path} must map each node to a list, as in {{"7": [1, 5]}}. Save any other data '
            "about nodes as a CSV or Parquet table with a column of ids."
        )
    column = _in_batches([key, *map(str, items)] for key, items in content.items())
    return Table(path, ["1"], [column], np.arange(1, len(column) + 1), options, unit="entry")


def is_map_of_lists(content: Any) -> bool:
    lists = content.values() if isinstance(content, dict) and content else [None]
    return all(type(items) is list and not {dict, list} & set(map(type, items)) for items in lists)


def _in_batches(lists: Iterator[list[str]]) -> pa.ChunkedArray:
    """Python's strings are large, so only a few are held at a time."""
    batches = iter(lambda: list(islice(lists, 10_000)), [])
    return pa.chunked_array([pa.array(batch, LISTS) for batch in batches], LISTS)


def headed(table: Table, names: list[str], skip: int = 0) -> Table:
    """Two columns: each list's first item, and the list of those after `skip` more."""
    lists = table.columns[0]
    columns = [pc.list_element(lists, 0), pc.list_slice(lists, 1 + skip)]
    return replace(table, names=names, columns=columns)


def unrolled(table: Table) -> Table:
    """A row for each item of the lists in the second column."""
    heads, lists = table.columns
    rows = np.asarray(pc.list_parent_indices(lists))
    return replace(
        table, columns=[heads.take(rows), pc.list_flatten(lists)], places=table.places[rows]
    )
