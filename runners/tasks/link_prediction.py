"""Link prediction: find each node's hidden edges among all the links that it could have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from math import hypot
from statistics import fmean

import numpy as np

from runners.algos.base import Candidate, Embedding, LinkScores, NodeData
from runners.algos.stored import model_of
from runners.arrays import Array, random_stream
from runners.errors import InputError, unknown
from runners.graphs.dataset import Dataset, NodeDataset
from runners.graphs.graph import entries
from runners.graphs.profile import SubgraphRequest
from runners.graphs.readers.splits import read_edge_split
from runners.graphs.sampling import Sampler
from runners.parallel import side_by_side
from runners.tasks.base import Evaluation, Fold, Problem, Scores, Task, may_overlap
from runners.tasks.export import Columns, Predictions, node_columns
from runners.tasks.held_out_links import HiddenEdges, RankedEdges, hide_edges
from runners.tasks.link_scores import DECODERS, decoders_of, link_scorer, nearest_decoder
from runners.tasks.metrics import BINARY_METRICS, metric_name
from runners.tasks.node_problem import NodeFit, NodeFold, checked_fit, one_graph, replayed
from runners.tasks.predictors import LinkPredictor
from runners.tasks.splits import (
    Shares,
    Split,
    given_split,
    newest_split,
    random_split,
    require_enough,
    require_no_split_column,
    validation_folds,
)
from runners.tasks.training_graph import TrainingGraph
from runners.wording import counted

NEGATIVES = ("uniform", "degree_matched")
SUBGRAPH_VAL_SHARE = 0.2
MIN_SUBGRAPH_EDGES = 100
MIN_SCORED_EDGES = 10


@dataclass
class LinkPrediction(Task):
    val_share: float
    test_share: float
    time_column: str | None
    decoder: str
    negatives: str

    name = "link_prediction"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.shares = Shares(self.val_share, self.test_share)
        if self.decoder not in ("auto", *DECODERS):
            raise unknown("task.decoder", self.decoder, ("auto", *DECODERS))
        if self.negatives not in NEGATIVES:
            raise unknown("task.negatives", self.negatives, NEGATIVES)
        if self.split_file is not None and self.time_column is not None:
            raise InputError("task.split_file and task.time_column each set the split. Give one.")
        if self.val_folds not in (None, 1) and self.time_column is not None:
            raise InputError("task.val_folds would mix the times that task.time_column parts.")
        if self.metric is None:  # only an AUC uses negatives, so choosing them implies it
            self.metric = "auc" if self.negatives == "uniform" else "recall@10"
        if cutoff := re.fullmatch(r"(?i)recall@([1-9]\d{0,8})", str(self.metric)):
            self.metric = f"recall@{cutoff[1]}"
        else:
            self.metric = metric_name(self.metric, ("recall@10", "mrr", *BINARY_METRICS))

    def metric_for(self, data: Dataset) -> str:
        one_graph(data, self.name)
        return str(self.metric)

    def given_parts(self, data: Dataset) -> Array | None:
        source = self.split_file
        return None if source is None else read_edge_split(source, one_graph(data, self.name))

    def prepare(self, data: Dataset, seed: int, combined: bool = False) -> "LinkProblem":
        dataset, rng = one_graph(data, self.name), random_stream(seed, "edge split")
        split = self._split(dataset, rng)
        split.require_all_parts("edges")
        first_seen = dataset.first_seen if self.time_column else None

        def hide(split: Split) -> HiddenEdges:
            protocol = str(self.metric), self.negatives, seed, rng
            if (hidden := hide_edges(dataset.graph, split, *protocol, first_seen)) is None:
                raise InputError(
                    f"{data.name} is too dense for link prediction: there are too few pairs "
                    f"without an edge to rank its {len(split.val) + len(split.test):,} held-out "
                    "edges against."
                )
            _require_scored_edges(hidden, split, by_time=self.time_column is not None)
            return hidden

        def deal(count: int) -> list[LinkFold]:
            return [LinkFold(dataset, hide(f), self) for f in validation_folds(split, count, rng)]

        # The ranker, which combines link scores, hides edges of its own to learn from.
        problem, given = (
            LinkProblem(dataset, hide(split), self, split),
            self.time_column or self.split_file,
        )
        return problem.with_folds(self.folds(split, deal, given is not None, combined=False))

    def _split(self, dataset: NodeDataset, rng: np.random.Generator) -> Split:
        edges = np.arange(dataset.graph.edges)
        if (parts := self.given_parts(dataset)) is not None:
            return given_split(edges, parts, self.shares, rng)
        require_enough(len(edges), "edges")
        if self.time_column is None:
            require_no_split_column(dataset, "edges")
            return random_split(edges, self.val_share, self.test_share, rng)
        if dataset.first_seen is None:
            raise InputError(
                f"task.time_column needs an edge table with times, and {dataset.name} has none."
            )
        return newest_split(dataset.first_seen.edge_times, self.shares)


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


@dataclass(frozen=True, eq=False)
class LinkFit(NodeFit):
    decoder: str


class LinkFold(NodeFold[LinkFit]):
    def __init__(self, dataset: NodeDataset, hidden: HiddenEdges, task: LinkPrediction) -> None:
        super().__init__(dataset, NodeData(hidden.training), str(task.metric))
        self.hidden, self.task = hidden, task
        self.ranked = isinstance(hidden.val, RankedEdges)

    def warm_up(self) -> None:
        if isinstance(val := self.hidden.val, RankedEdges):
            blank = Embedding(np.empty((self.graph.nodes, 0), np.float32))
            replace(val, queries=val.queries[:2]).score(self.scorer(blank, "dot"))

    def scorer(self, embedding: Embedding, decoder: str) -> LinkScores:
        return link_scorer(embedding, decoder, self.graph.directed)

    def validate(self, embedding: Embedding) -> tuple[Scores, str]:
        """The score of the best decoder, and its name."""
        if self.task.decoder != "auto":
            names = [nearest_decoder(embedding, self.task.decoder)]
        else:  # against drawn non-edges, a bias would only reward the degrees
            names = [name for name in decoders_of(embedding) if self.ranked or name != "biased"]
        found = side_by_side(
            lambda name: self.hidden.val.score(self.scorer(embedding, name)),
            names,
            safe=embedding.link_scores is None,
        )
        scores = dict(zip(names, found, strict=True))
        best = max(names, key=lambda name: scores[name].value)
        note = f"decoder {best}" if len(names) > 1 else ""
        return Scores.of(scores[best], note), best

    def fit(self, candidate: Candidate, seed: int, threads: int) -> LinkFit:
        trained = self.train(candidate, seed, threads, lambda each: self.validate(each)[0].val)
        scores, decoder = self.validate(trained[1])
        return LinkFit(candidate, seed, threads, scores, *trained, decoder)

    def validation_predictions(self, fit: LinkFit) -> Columns:
        val = self.hidden.val
        pairs, scores = val.predictions(self.scorer(fit.embedding, fit.decoder))
        if isinstance(val, RankedEdges):
            held_out = entries(val.adjacency, *pairs.T) > 0
        else:
            held_out = np.arange(len(pairs)) < len(pairs) / 2
        return node_columns(self.dataset, pairs[:, 0]) | {
            "target": self.dataset.node_ids[pairs[:, 1]],
            "score": scores.astype(np.float32),
            "held_out": held_out.astype(np.int8),
        }


class LinkProblem(LinkFold, Problem[LinkFit]):
    folds: Sequence[LinkFold]

    def __init__(
        self, dataset: NodeDataset, hidden: HiddenEdges, task: LinkPrediction, split: Split
    ) -> None:
        super().__init__(dataset, hidden, task)
        self.facts = _split_facts(hidden, task, split)
        self.items = "nodes" if self.ranked else "edges"
        self._times = seen.edge_times if task.time_column and (seen := dataset.first_seen) else None
        if self._times is not None:
            self.data = replace(self.data, edge_times=self._times[split.train])

    def best_of(
        self, candidates: Sequence[Candidate], seed: int, threads: int
    ) -> Evaluation[LinkFit]:
        validated = (self._validate(candidate, seed, threads) for candidate in candidates)
        best = max(validated, key=lambda each: each.scores.val)
        test = self.hidden.test.score(self.scorer(best.fit.embedding, best.fit.decoder))
        return replace(best, scores=replace(best.scores, test=test))

    @property
    def validation_size(self) -> int:
        parts = (fold.hidden.val for fold in self.folds or [self])
        return sum(len(v.queries if isinstance(v, RankedEdges) else v.edges) for v in parts)

    def validated(self, candidate: Candidate, seed: int, threads: int) -> Scores:
        return self._validate(candidate, seed, threads).scores

    def _validate(self, candidate: Candidate, seed: int, threads: int) -> Evaluation[LinkFit]:
        if not self.folds:
            return Fold.evaluate(self, candidate, seed, threads)
        plain, *fits = side_by_side(
            lambda fold: fold.fit(candidate, seed, threads),
            [self, *self.folds],
            may_overlap(self.graph, candidate.algorithm),
        )
        validated = list(zip(self.folds, fits, strict=True))
        values, errors = zip(*((f.scores.val, f.scores.val_se) for _, f in validated), strict=True)
        blocks = zip_longest(*(fit.scores.val_blocks for _, fit in validated), fillvalue=0.0)
        error, pulls = hypot(*errors) / len(errors), tuple(map(fmean, blocks))
        scores = replace(plain.scores, val=fmean(values), val_se=error, val_blocks=pulls)
        return Evaluation(scores, plain, validated)

    def cut(self, requests: Sequence[SubgraphRequest], seed: int) -> list[LinkFold | None]:
        return [
            None if nodes is None else self._within(nodes, seed, number)
            for number, nodes in enumerate(Sampler(self.graph, seed).sample(requests))
        ]

    def _within(self, nodes: Array, seed: int, number: int) -> LinkFold | None:
        graph, rng = self.graph.subgraph(nodes), random_stream(seed, "subgraph split", number)
        if graph.edges < MIN_SUBGRAPH_EDGES:
            return None
        split = random_split(np.arange(graph.edges), SUBGRAPH_VAL_SHARE, 0, rng)
        hidden = hide_edges(graph, split, self.metric, self.task.negatives, seed, rng)
        if hidden is None or len(hidden.val.edges) < MIN_SCORED_EDGES:
            return None
        part = NodeDataset("subgraph", hidden.training, self.dataset.node_ids[nodes])
        return LinkFold(part, hidden, self.task)

    def final_model(
        self, candidate: Candidate, seed: int, threads: int, top_links: int
    ) -> tuple[LinkPredictor, Predictions]:
        fit = self.winner(candidate, seed, threads).fit
        decoder, asked, positional = fit.decoder, fit.asked, fit.algorithm.positional
        del fit
        self.forget_winner()
        data = NodeData(self.dataset.graph, score=replayed(asked), edge_times=self._times)
        embedding = checked_fit(candidate, data, seed, threads)
        predictor = LinkPredictor(
            model=model_of(embedding, data.graph, positional),
            feature_schema=self.dataset.feature_schema,
            positional=positional,
            trained_on=TrainingGraph.of(self.dataset),
            decoder=nearest_decoder(embedding, decoder),
            seed=seed,
        )
        return predictor, predictor.predictions(self.dataset, embedding, top_links)


def _split_facts(hidden: HiddenEdges, task: LinkPrediction, split: Split) -> list[str]:
    val, test, lines = hidden.val, hidden.test, [split.describe("edges")]
    if left_out := len(split.val) + len(split.test) - len(val.edges) - len(test.edges):
        lines.append(
            f"{left_out:,} of the held-out edges ({len(split.test) - len(test.edges):,} of the "
            "test edges) are left out, since one of their nodes has no training edge"
        )
    if directed := hidden.training.directed:
        lines.append("an edge is a pair of linked nodes, so a mutual pair's arcs are in one part")
    if isinstance(test, RankedEdges):
        nodes = int(np.count_nonzero(np.diff(test.adjacency.indptr)))
        owned = "that a test arc leaves" if directed else "with a test edge"
        sample = f"a sample of {len(test.queries):,} of " * (len(test.queries) < nodes)
        return [
            *lines,
            f"links are ranked for {sample}the {counted(nodes, 'node')} {owned}",
        ]
    lines.append(f"each held-out edge is paired with a {task.negatives.replace('_', '-')} non-edge")
    if task.negatives == "uniform":
        lines.append("that is the papers' protocol: degrees alone can score well under it")
    return lines
