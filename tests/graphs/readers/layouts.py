"""Random graphs in random layouts, and what the reader makes of them.

`python -m tests.graphs.readers.layouts 10000 20000` prints how often it asks on those seeds.
"""

import random
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx

from runners.errors import InputError
from tests.graphs.readers.files import lines, numbered_pairs, read

EXTRAS = {
    "row": lambda chance, n: n,
    "edge": lambda chance, n: f"e{n + 1}",
    "seconds": lambda chance, n: 1_600_000_000 + 40 * n + chance.randrange(40),
    "tick": lambda chance, n: 5000 + 20 * (n // 3),
    "day": lambda chance, n: f"2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
    "kind": lambda chance, n: chance.randrange(3),
    "relation": lambda chance, n: chance.choice(["knows", "likes", "pays"]),
    "one": lambda chance, n: 1,
    "score": lambda chance, n: round(chance.random(), 3),
    "stars": lambda chance, n: chance.randint(1, 5),
    "visits": lambda chance, n: int(chance.paretovariate(0.8)),
}


@dataclass
class Case:
    text: str
    graph: set
    answers: dict
    two_sided: bool
    header: str
    ends_first: bool


def random_edges(chance, two_sided):
    if two_sided:
        users, items = chance.sample([chance.randint(8, 20), chance.randint(35, 90)], 2)
        rate = chance.uniform(0.15, 0.4)
        pairs = ((u, i) for u in range(users) for i in range(items))
        return [pair for pair in pairs if chance.random() < rate]
    nodes, seed = chance.randint(15, 120), chance.randrange(10**6)
    graph = chance.choice(
        [
            nx.gnm_random_graph(nodes, chance.randint(2, 5) * nodes, seed),
            nx.gnm_random_graph(nodes, chance.randint(2, 5) * nodes, seed, directed=True),
            nx.barabasi_albert_graph(nodes, chance.randint(1, 4), seed),
            nx.watts_strogatz_graph(nodes, 4, 0.2, seed),
        ]
    )
    return list(graph.edges)


def random_case(seed):
    chance = random.Random(seed)
    two_sided = chance.random() < 0.4
    edges = random_edges(chance, two_sided)
    if chance.random() < 0.5:
        chance.shuffle(edges)
    spellings = [(str, str), (lambda i: str(i + 1),) * 2, (lambda i: f"n{i}",) * 2]
    if two_sided:
        spellings[2:] = [(lambda i: f"u{i}", lambda i: f"i{i}"), (str, lambda i: str(i + 1000))]
    left, right = chance.choice(spellings)
    edges = [(left(u), right(v)) for u, v in edges]
    columns = ["from", "to"]
    for name in chance.sample(list(EXTRAS), chance.randint(0, 3)):
        columns.insert(chance.randint(0, len(columns)), name)
    rows = [
        [{"from": u, "to": v}.get(name) or EXTRAS[name](chance, n) for name in columns]
        for n, (u, v) in enumerate(edges)
    ]
    header = chance.choice(["none", "familiar", "unfamiliar"])
    familiar = ("userId", "itemId") if two_sided else ("source", "target")
    titles = dict(zip(("from", "to"), familiar if header == "familiar" else "xy", strict=True))
    rows[:0] = [[titles.get(name, name) for name in columns]] * (header != "none")
    places = [columns.index(end) + 1 for end in ("from", "to")]
    answers = {
        "header": {"header": header != "none"},
        "source_column": {"source_column": places[0], "target_column": places[1]},
        "bipartite": {"bipartite": two_sided},
    }
    graph = {frozenset(((False, u), (two_sided, v))) for u, v in edges}
    text = lines(rows, chance.choice(",;\t "))
    return Case(text, graph, answers, two_sided, header, places == [1, 2])


def outcome(folder, case):
    """`read`, `asked` or `misread`. A question is answered truthfully, and must then be settled."""
    keys = {}
    while True:
        try:
            found = numbered_pairs(read(folder, case.text, **keys))
            break
        except InputError as error:
            asked = [key for key in case.answers if f"dataset.{key}=" in str(error)]
            assert asked and asked[0] not in keys, str(error)
            keys |= case.answers[asked[0]]
    # Where no id stands on both sides, one set of nodes holds the same graph.
    apart = not {i for e in case.graph for s, i in e if s} & {
        i for e in case.graph for s, i in e if not s
    }
    same = {frozenset((False, i) for _, i in edge) for edge in case.graph}
    if found != case.graph and not (apart and found == same):
        return "misread"
    return "asked" if keys else "read"


if __name__ == "__main__":
    tally = {}
    with TemporaryDirectory() as scratch:
        for number in range(*map(int, sys.argv[1:])):
            drawn = random_case(number)
            result = outcome(Path(scratch), drawn)
            if result == "misread":
                print(number, drawn.answers, drawn.text.splitlines()[:4])
            sides = "two sides" if drawn.two_sided else "one side"
            place = "ends first" if drawn.ends_first else "ends elsewhere"
            for group in ("all", f"{sides}, header {drawn.header}, {place}"):
                tally.setdefault(group, Counter())[result] += 1
    for group, counts in sorted(tally.items()):
        share = counts["asked"] / counts.total()
        print(f"{group:48}{counts.total():6} files {share:6.1%} asked {counts['misread']} misread")
