"""Parse the graph formats into networkx's multigraphs, with nothing lost on the way.

A parser may add two facts to `graph.graph`. `named_by` lists the attributes that hold the nodes'
names where the format's ids are mere numbers, and `two_sided` says that the file declares sides.
"""

import re
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, fromstring, tostring

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.lists import is_map_of_lists, read_json
from runners.graphs.readers.names import is_number
from runners.graphs.readers.options import Options, choose
from runners.graphs.readers.text import Text, decode
from runners.wording import quoted

_NAMESPACES = {
    "graphml": "{http://graphml.graphdrawing.org/xmlns}",
    "gexf": "{http://www.gexf.net/1.2draft}",
}


def _xml(path: Path, options: Options) -> Any:
    import networkx as nx

    root = fromstring(limits.read_bytes(path, limits.MAX_MARKUP_BYTES).lstrip())
    own, _, kind = root.tag.rpartition("}")
    if kind not in _NAMESPACES:
        raise ValueError(f"it is XML of another kind, {quoted(kind)}. Save the edges as CSV")
    space = _NAMESPACES[kind]
    for number, element in enumerate(root.iter()):
        # Writers differ in the namespace, and networkx knows only some.
        if element.tag.rpartition("}")[0] == own:
            element.tag = space + element.tag.rpartition("}")[2]
        # networkx merges edges with one id or `key`, and refuses a mix of arcs and edges.
        if element.tag == f"{space}edge":
            kept = {k: v for k, v in element.items() if k not in ("type", "directed")}
            element.attrib = kept | {"id": str(number)}
    if not (graphs := root.findall(f"{space}graph")):
        raise ValueError("it holds no graph")
    titles = [graph.get("id", str(i + 1)) for i, graph in enumerate(graphs)]
    graph = graphs[choose(f"{path} holds several graphs", titles, options.graph, "graph")]
    if kind == "graphml":
        return _graphml(root, graph, space)
    root[:] = [graph]
    # A graph in GEXF is wholly in these two lists, but networkx reads no more than one of each.
    for part in ("node", "edge"):
        graph.insert(0, merged := Element(f"{space}{part}s"))
        merged.extend(list(graph.iter(space + part)))
    return nx.read_gexf(BytesIO(tostring(root)))


def _graphml(root: Element, graph: Element, space: str) -> Any:
    from networkx import GraphMLReader

    for name in ("hyperedge", "locator"):
        if graph.find(f".//{space}{name}") is not None:
            raise ValueError(f"it has a {name}, which a graph of pairs in one file cannot hold")
    for key in root.iter(f"{space}key"):
        key.attrib = {"attr.name": key.get("id", "")} | key.attrib | {"attr.type": "string"}
    nested = list(graph.iter(f"{space}graph"))[1:]
    graph[:] = [*graph.iter(f"{space}node"), *graph.iter(f"{space}edge")]
    for inner in nested:  # their nodes and edges now stand in the outer graph
        inner.clear()
    reader = GraphMLReader(force_multigraph=True)
    keys, defaults = reader.find_graphml_keys(root)
    parsed = reader.make_graph(graph, keys, {})
    for key, value in defaults.items():
        for unit in ("node", "edge"):
            if keys[key]["for"] in (unit, "all", None) and value != "None":
                parsed.graph[f"{unit}_default"][keys[key]["name"]] = value
    return parsed


def _text(path: Path, options: Options) -> Text:
    return decode(path, limits.read_bytes(path, limits.MAX_MARKUP_BYTES), options.encoding)


def _gml(path: Path, options: Options) -> Any:
    import networkx as nx

    def mended(found: re.Match[str]) -> str:
        if found["graph"]:  # networkx refuses repeated edges unless the file announces them
            return "graph [ multigraph 1 "
        if found["digits"]:  # it reads 1e-05 as 1
            return f"{found['digits']}.0"
        return {"key": "key_", "multigraph": "was_multigraph"}.get(found[0], found[0])

    words = r'"[^"]*"|#.*|(?P<graph>\bgraph\s*\[)|(?<![\w.])(?P<digits>\d+)(?=[eE][+-]?\d)|\w+'
    graph = nx.parse_gml(re.sub(words, mended, _text(path, options).content.decode()), None)
    for data in [*graph.nodes.values(), *graph.edges.values()]:
        if "key_" in data:  # under its own name, networkx takes it for the edge's identity
            data["key"] = data.pop("key_")
    graph.graph = {"named_by": ["label", "name"]}
    return graph


def _node_link(path: Path, options: Options) -> Any:
    import networkx as nx

    content = read_json(path, options)
    parts = content if isinstance(content, dict) else {}
    links = parts.get("links", parts.get("edges"))
    if not isinstance(links, list) or not all(type(e) is dict and "source" in e for e in links):
        raise InputError(
            f"{path} maps names to lists. If those are features, give it as dataset.features; if "
            "they are neighbours, set dataset.format=adjlist."
            if is_map_of_lists(content) and links is None
            else f"{path} is not node-link JSON, which has a list 'nodes' and a list 'links' with "
            "a 'source' and a 'target' in each. Save it so, or save its edges as CSV."
        )
    nodes = [node if isinstance(node, dict) else {"id": node} for node in parts.get("nodes", [])]
    ends = [link[end] for link in links for end in ("source", "target")]
    name = next((key for key in ("id", "key", "name") if all(key in node for node in nodes)), "")
    ids = {str(node.get(name)) for node in nodes}
    # D3 and old networkx give a link's ends as positions in the list of nodes.
    places = all(type(end) is int and 0 <= end < len(nodes) for end in ends)
    by_place = places and not ids.issuperset(map(str, ends))
    listed = [node | {"": str(i if by_place else node[name])} for i, node in enumerate(nodes)]
    links = [link | {end: str(link[end]) for end in ("source", "target")} for link in links]
    data = {"nodes": listed, "edges": links, "directed": parts.get("directed", True)}
    graph = nx.node_link_graph(data, edges="edges", name="", key="")
    graph.graph["named_by"] = [name]
    return graph


def _pajek(path: Path, options: Options) -> Any:
    """networkx takes a list of neighbours for a weight, and merges nodes with the same label."""
    import networkx as nx

    graph, section, row = nx.MultiDiGraph(named_by=["label"]), "", 0
    text = _text(path, options)
    for place, cells, line in text.rows(" "):
        if not any(cells) or line.lstrip().startswith("%"):
            continue
        if cells[0].startswith("*"):
            section, row = cells[0].lower(), 0
            if section == "*vertices" and not graph:
                count, *first_side = map(int, cells[1:3])
                limits.check_declared(path, count, text.content.count(b"\n"))
                graph.add_nodes_from(range(1, count + 1))
                graph.graph["two_sided"] = bool(first_side)
                for node in graph if first_side else []:
                    graph.nodes[node]["bipartite"] = int(node > first_side[0])
            elif section not in (
                "*network",
                "*edges",
                "*arcs",
                "*edgeslist",
                "*arcslist",
                "*matrix",
            ):
                raise ValueError(f"line {place}: only one network is read, and no {cells[0]}")
            continue
        if section == "*vertices":
            graph.nodes[int(cells[0])]["label"] = cells[1] if cells[1:] else None
            continue
        if section == "*matrix":
            row, after = row + 1, (first_side or [0])[0]
            arcs = [(row, after + i, w) for i, w in enumerate(cells, 1) if float(w)]
        elif section.endswith("list"):
            arcs = [(int(cells[0]), int(cell), "") for cell in cells[1:]]
        else:
            arcs = [(int(cells[0]), int(cells[1]), "".join(filter(is_number, cells[2:3])))]
        for source, target, weight in arcs:
            if source not in graph or target not in graph:
                raise ValueError(f"line {place}: *Vertices declares {len(graph):,} nodes")
            graph.add_edge(source, target, **({"weight": weight} if weight else {}))
    return graph


PARSERS = {
    **dict.fromkeys(["graphml", "gexf", "xml"], ("GraphML or GEXF", _xml)),
    "gml": ("GML", _gml),
    "json": ("node-link JSON", _node_link),
    "pajek": ("Pajek", _pajek),
}
