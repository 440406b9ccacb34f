"""Link prediction: find each node's hidden edges among all the links that it could have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from runners.algos.base import Embedding, NodeAlgorithm, NodeData
from runners.arrays import Array, Params, random_stream
from runners.errors import InputError, unknown
from runners.graphs.dataset import NodeDataset
from runners.graphs.profile import SubgraphRequest
from runners.graphs.sampling import Sampler
from runners.tasks.base import ExportOptions, Scores
from runners.tasks.export import node_columns, write_embeddings, write_table
from runners.tasks.held_out_links import HiddenEdges, RankedEdges, hide_edges
from runners.tasks.link_baselines import LONG_WALKS, link_baselines
from runners.tasks.link_ranking import EXHAUSTIVE_NODES, Candidates, best_new_links
from runners.tasks.link_scores import FORMULAS, decoders_of, nearest_decoder, score_factors
from runners.tasks.metrics import BINARY_METRICS, Estimate, metric_name
from runners.tasks.model_file import save_model
from runners.tasks.node_problem import NodeProblem, checked_fit, require_node_inputs, unseen_nodes
from runners.tasks.splits import (
    Shares,
    Split,
    given_split,
    newest_split,
    random_split,
    require_enough,
    require_no_split_column,
)
from runners.wording import counted

DECODERS = ("auto", *FORMULAS)
NEGATIVES = ("uniform", "degree_matched")
SUBGRAPH_VAL_SHARE = 0.2
MIN_SUBGRAPH_EDGES = 100
MIN_SCORED_EDGES = 10


@dataclass
class LinkPrediction:
    metric: str | None = None
    val_share: float = 0.1
    test_share: float = 0.2
    split_file: str | None = None
    time_column: str | None = None
    decoder: str = "auto"
    negatives: str = "degree_matched"

    method_version: ClassVar[int] = 2

    def __post_init__(self) -> None:
        self.shares = Shares(self.val_share, self.test_share)
        if self.decoder not in DECODERS:
            raise unknown("task.decoder", self.decoder, DECODERS)
        if self.negatives not in NEGATIVES:
            raise unknown("task.negatives", self.negatives, NEGATIVES)
        if self.split_file is not None and self.time_column is not None:
            raise InputError("task.split_file and task.time_column each set the split. Give one.")
        if self.metric is None:  # a ranking draws no non-edges, so asking for them means AUC
            self.metric = "auc" if self.negatives == "uniform" else "recall@10"
        if cutoff := re.fullmatch(r"(?i)recall@([1-9]\d{0,8})", str(self.metric)):
            self.metric = f"recall@{cutoff[1]}"
        else:
            self.metric = metric_name(self.metric, ("recall@10", "mrr", *BINARY_METRICS))

    def metric_for(self, data: Any) -> str:
        return str(self.metric)

    def prepare(self, data: Any, algorithm: Any, seed: int) -> "LinkProblem":
        require_node_inputs("link_prediction", data, algorithm)
        rng = random_stream(seed, "edge split")
        split = self._split(data, rng)
        split.require_all_parts("edges")
        # Weight that an edge gained later would tell training about the future.
        weights = None if self.time_column is None else data.first_seen.weights
        hidden = hide_edges(data.graph, split, str(self.metric), self.negatives, seed, rng, weights)
        if hidden is None:
            raise InputError(
                f"{data.name} is too dense for link prediction: there are too few pairs without "
                f"an edge to rank its {len(split.val) + len(split.test):,} held-out edges against."
            )
        _require_scored_edges(hidden, split, by_time=self.time_column is not None)
        return LinkProblem(data, hidden, self, split)

    def _split(self, dataset: NodeDataset, rng: np.random.Generator) -> Split:
        edges = np.arange(dataset.graph.edges)
        if self.split_file is not None:
            from runners.graphs.readers.splits import read_edge_split

            parts = read_edge_split(Path(self.split_file), dataset)
            return given_split(edges, parts, self.shares, rng)
        require_enough(len(edges), "edges")
        if self.time_column is None:
            require_no_split_column(dataset, "edges")
            return random_split(edges, self.val_share, self.test_share, rng)
        if dataset.first_seen is None:
            raise InputError(
                f"task.time_column needs an edge table with times, and {dataset.name} has none."
            )
        return newest_split(dataset.first_seen.times, self.shares)


def _require_scored_edges(hidden: HiddenEdges, split: Split, by_time: bool) -> None:
    """A small graph may have few held-out edges, but not because most had to be left out."""
    parts = {"validation": (hidden.val, split.val), "test": (hidden.test, split.test)}
    for name, (part, held_out) in parts.items():
        if len(part.edges) < min(MIN_SCORED_EDGES, len(held_out) / 2):
            advice = " Try it without task.time_column." if by_time else ""
            raise InputError(
                f"Too few held-out edges can be scored: {len(part.edges):,} of the "
                f"{counted(len(held_out), f'{name} edge')} join two nodes that have a training "
                "edge. Of the other nodes nothing is known but that they are listed, which gives "
                f"their edges away. Link prediction needs nodes with several edges.{advice}"
            )


class HeldOutLinks(NodeProblem):
    """Scores embeddings on the validation edges. A subgraph needs no more than this."""

    def __init__(self, hidden: HiddenEdges, task: LinkPrediction) -> None:
        super().__init__(NodeData(hidden.training), str(task.metric))
        self.hidden, self.task = hidden, task
        self.ranked = isinstance(hidden.val, RankedEdges)

    def warm_up(self) -> None:
        if isinstance(val := self.hidden.val, RankedEdges):
            ones = np.ones((self.graph.nodes, 1), np.float32)
            replace(val, queries=val.queries[:2]).score(ones, ones)

    def decoders(self, embedding: Embedding) -> list[str]:
        """Those to choose from."""
        if self.task.decoder != "auto":
            return [nearest_decoder(embedding, self.task.decoder)]
        # Against drawn non-edges, a bias would only reward the degrees.
        return [name for name in decoders_of(embedding) if self.ranked or name != "biased"]

    def validate(self, embedding: Embedding) -> tuple[str, Scores]:
        """The decoder to use, and its validation score."""
        names = self.decoders(embedding)
        scores = {name: self.hidden.val.score(*score_factors(embedding, name)) for name in names}
        best = max(names, key=lambda name: scores[name].value)
        note = f"decoder {best}" if len(names) > 1 else ""
        return best, Scores(scores[best].value, scores[best].se, note=note)

    def score(self, embedding: Embedding, positional: bool) -> Scores:
        return self.validate(embedding)[1]


class LinkProblem(HeldOutLinks):
    """The full graph."""

    def __init__(
        self, dataset: NodeDataset, hidden: HiddenEdges, task: LinkPrediction, split: Split
    ) -> None:
        super().__init__(hidden, task)
        self.dataset, self._lines = dataset, _split_facts(hidden, task, split)
        if isinstance(hidden.test, RankedEdges):
            self.test_items = len(hidden.test.queries), "nodes"
        else:
            self.test_items = len(hidden.test.edges), "edges"

    def describe(self) -> list[str]:
        return self._lines

    def score(self, embedding: Embedding, positional: bool) -> Scores:
        decoder, scores = self.validate(embedding)
        return replace(scores, test=self.hidden.test.score(*score_factors(embedding, decoder)))

    def cut(self, requests: Sequence[SubgraphRequest], seed: int) -> list[HeldOutLinks | None]:
        return [
            None if nodes is None else self._within(nodes, seed, number)
            for number, nodes in enumerate(Sampler(self.graph, seed).sample(requests))
        ]

    def _within(self, nodes: Array, seed: int, number: int) -> HeldOutLinks | None:
        graph, rng = self.graph.subgraph(nodes), random_stream(seed, "subgraph split", number)
        if graph.edges < MIN_SUBGRAPH_EDGES:
            return None
        split = random_split(np.arange(graph.edges), SUBGRAPH_VAL_SHARE, 0, rng)
        hidden = hide_edges(graph, split, self.metric, self.task.negatives, seed, rng)
        if hidden is None or len(hidden.val.edges) < MIN_SCORED_EDGES:
            return None
        return HeldOutLinks(hidden, self.task)

    def baselines(self) -> dict[str, Estimate]:
        found, large = link_baselines(self.graph, self.ranked), self.graph.nodes > EXHAUSTIVE_NODES
        return {
            name: self.hidden.test.baseline(rows, large or name in LONG_WALKS)
            for name, rows in found.items()
        }

    def export(
        self,
        algorithm: NodeAlgorithm,
        params: Params,
        seed: int,
        threads: int,
        folder: Path,
        options: ExportOptions,
    ) -> list[str]:
        decoder = self.task.decoder
        if decoder == "auto":
            decoder, _ = self.validate(self.winner(algorithm, params, seed, threads).embedding)
        self._best = None  # on a large graph, the next fit needs its memory
        embedding = checked_fit(algorithm, NodeData(self.dataset.graph), params, seed, threads)
        decoder = nearest_decoder(embedding, decoder)
        ids, notes = node_columns(self.dataset), list(embedding.notes)
        write_embeddings(folder, ids, embedding.vectors, options.formats)
        if decoder != "dot" and embedding.context is not None:
            write_embeddings(folder, ids, embedding.context, options.formats, "context")
            notes.append(f"A link (u, v) scores {FORMULAS[decoder]}.")
        if decoder == "biased" and embedding.bias is not None:
            write_table(folder / "bias.csv", ids | {"bias": embedding.bias[:, 0].astype("f")})
        if embedding.model is not None:
            save_model(folder, embedding.model.adding(feature_schema=self.dataset.feature_schema))
        factors, count = score_factors(embedding, decoder), options.top_links
        return notes + write_link_predictions(
            folder, self.dataset, factors, algorithm.positional, count, seed
        )


def _split_facts(hidden: HiddenEdges, task: LinkPrediction, split: Split) -> list[str]:
    val, test, lines = hidden.val, hidden.test, [split.describe("edges")]
    if left_out := len(split.val) + len(split.test) - len(val.edges) - len(test.edges):
        lines.append(
            f"{left_out:,} of the held-out edges ({len(split.test) - len(test.edges):,} of the "
            "test edges) are left out, since one of their nodes has no training edge"
        )
    if isinstance(test, RankedEdges):
        nodes = len(np.unique(test.edges))
        sample = f"a sample of {len(test.queries):,} of " * (len(test.queries) < nodes)
        return [
            *lines,
            f"links are ranked for {sample}the {counted(nodes, 'node')} with a test edge",
        ]
    lines.append(f"each held-out edge is paired with a {task.negatives.replace('_', '-')} non-edge")
    if task.negatives == "uniform":
        lines.append("that is the papers' protocol: degrees alone can score well under it")
    return lines


def write_link_predictions(
    folder: Path,
    dataset: NodeDataset,
    factors: tuple[Array, Array],
    positional: bool,
    count: int,
    seed: int,
) -> list[str]:
    """A link that scores exactly 0 is a blind guess among many, and is not listed."""
    graph = dataset.graph
    candidates = Candidates(graph, graph, ~unseen_nodes(graph, positional), seed)
    targets, scores = best_new_links(candidates, *factors, count)
    nodes, places = np.nonzero(listed := (targets >= 0) & (scores != 0))
    columns = node_columns(dataset, nodes) | {
        "target": dataset.node_ids[targets[nodes, places]],
        "rank": listed.cumsum(axis=1, dtype=np.int32)[nodes, places],
        "score": scores[nodes, places],
    }
    write_table(folder / "predictions.csv", columns)
    notes = []
    if blank := int(np.count_nonzero(~candidates.eligible | ~factors[0].any(axis=1))):
        notes.append(
            f"No links are predicted for {counted(blank, 'node')} ({blank / graph.nodes:.0%}) "
            "with no edge or a vector of zeros: the model knows nothing of them."
        )
    if graph.nodes > EXHAUSTIVE_NODES:
        notes.append("Links are scored and predicted among each node's nearby nodes and the hubs.")
    return notes
