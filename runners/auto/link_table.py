"""The ranker's inputs: the links that any scorer proposes, and what all scorers say of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from runners.algos.base import LinkScores, NodeData, NodeModel, as_embedding
from runners.algos.model import Model
from runners.algos.stored import model_of
from runners.arrays import Array, random_stream, unit_rows
from runners.auto.members import Member
from runners.graphs.structure import node_roles
from runners.tasks.link_ranking import EXHAUSTIVE_NODES, Candidates, Factors, keep_best
from runners.tasks.link_scores import link_scorer, nearest_decoder, pair_scores
from runners.tasks.node_problem import checked_fit, node_algorithm, replayed

ROLES = [0, 1, 5]  # of `node_roles`: the degree, the clustering and the neighbours' degree
ARC_ROLES = [13, 14, 15, 16]  # the out- and in-degree, and their shares of the degree
HALF_LIVES = (0.03, 0.2)  # as shares of the edges, in the order of their times


@dataclass(eq=False)
class Scorer(Model):
    """A fitted algorithm, and what it draws on."""

    model: NodeModel
    signal: str

    @classmethod
    def fit(cls, member: Member, data: NodeData, seed: int, threads: int) -> "Scorer":
        algorithm, own = node_algorithm(member.start), replace(data, score=replayed(member.asked))
        with member.blamed():
            embedding = checked_fit(member.start, own, seed, threads)
        model = model_of(embedding, data.graph, algorithm.positional)
        return cls(model, (*algorithm.signals, "")[0])


class LinkTable:
    """Each scorer proposes its `count` best links for a node, and so does recent activity."""

    def __init__(self, scorers: Sequence[Scorer], data: NodeData, count: int) -> None:
        self.graph, self.count = data.graph, count
        # In training, a node without an edge always has a hidden one. So it is never a target.
        self.candidates = Candidates(self.graph, self.graph, self.graph.degrees > 0, 0)
        self.tie_breaks = random_stream(0, "tied links").permutation(self.graph.nodes)
        self.vectors = np.empty((self.graph.nodes, 0), np.float32)
        self._scorers: list[tuple[Factors | LinkScores, bool]] = []
        self.signals: list[str] = []
        for scorer in scorers:
            embedding = as_embedding(scorer.model, data)
            self.vectors = self.vectors if self.vectors.size else embedding.exported_vectors
            decoder = nearest_decoder(embedding, "biased")
            forms = [(link_scorer(embedding, decoder, self.graph.directed), True)]
            if embedding.context is not None:
                centred = unit_rows(embedding.vectors - embedding.vectors.mean(axis=0))
                forms.append((Factors(*[np.ascontiguousarray(centred, np.float32)] * 2), False))
            self._scorers += forms
            self.signals += [scorer.signal] * 3 * len(forms)
        roles = ROLES + ARC_ROLES * self.graph.directed
        about = [("role", column) for column in node_roles(self.graph).T[roles]]
        about += [] if self.graph.sides is None else [("role", self.graph.sides)]
        times = _activity(data)
        about += [("time", column) for column in times]
        self._lately = times[-len(HALF_LIVES) :]
        self._about = np.column_stack([column for _, column in about]).astype(np.float32)
        self.signals += 2 * [signal for signal, _ in about]

    def of(self, nodes: Array) -> tuple[Array, Array, Array]:
        """For each proposed link: its place in `nodes`, its target, and its row of the table."""
        dense, proposed = {}, [np.zeros(0, np.int64)]
        for number, (scorer, proposes) in enumerate(self._scorers):
            asked = np.arange(len(nodes) * proposes)
            if isinstance(scorer, LinkScores):
                scores = dense[number] = scorer.rows(nodes)
            else:
                if self.graph.nodes > EXHAUSTIVE_NODES:  # only where no walk leads anywhere
                    asked = asked[self.graph.degrees[nodes[asked]] == 0]
                scores = scorer.left[nodes[asked]] @ scorer.right.T
            proposed.append(self._best(nodes[asked], asked, scores))
        for counts in self._lately:  # no scorer knows what is in fashion
            scores = np.tile(counts.astype(np.float32), (len(nodes), 1))
            proposed.append(self._best(nodes, np.arange(len(nodes)), scores))
        places, targets = np.divmod(np.unique(np.concatenate(proposed)), self.graph.nodes)
        pairs, degrees = np.column_stack([nodes[places], targets]), self.graph.degrees
        starts = np.unique(places, return_index=True, return_counts=True)[1:]
        table = np.empty((len(self.signals), len(places)), np.float32)
        for number, (scorer, _) in enumerate(self._scorers if len(places) else ()):
            if isinstance(scorer, Factors):
                values = pair_scores(*scorer, pairs)
            else:
                values = dense[number][places, targets]
            top = np.repeat(np.maximum.reduceat(values, starts[0]), starts[1])
            mean = np.repeat(np.add.reduceat(values, starts[0]) / starts[1], starts[1])
            scaled = (values - mean) / np.maximum(top - mean, 1e-20)
            third = top - values if isinstance(scorer, Factors) else values / degrees[targets]
            table[3 * number : 3 * number + 3] = values, scaled, third
        table[3 * len(self._scorers) :] = np.hstack(self._about[pairs.T]).T
        return places, targets, table.T

    def _best(self, nodes: Array, places: Array, scores: Array) -> Array:
        """Each as place × nodes + target. A link that scores exactly 0 is not proposed."""
        block = self.candidates.closed(nodes, scores)
        targets = np.full((len(nodes), self.count), -1, np.int32)
        best = np.full(targets.shape, -np.inf, np.float32)
        keep_best(np.arange(len(nodes)), block.targets, scores, self.tie_breaks, targets, best)
        return (places[:, None] * self.graph.nodes + targets)[(targets >= 0) & (best != 0)]


def _activity(data: NodeData) -> list[Array]:
    """How new each node's last and first edges are, and how many it has had lately."""
    if data.edge_times is None:
        return []
    from scipy.stats import rankdata

    ends, nodes = data.graph.edge_list()[0].T.ravel(), data.graph.nodes
    ages = np.tile(1 - rankdata(data.edge_times) / len(data.edge_times), 2)
    np.minimum.at(last := np.ones(nodes), ends, ages)
    np.maximum.at(first := np.zeros(nodes), ends, ages)
    lately = [np.bincount(ends, 0.5 ** (ages / half_life), nodes) for half_life in HALF_LIVES]
    return [last, first, *lately]
