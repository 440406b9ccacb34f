"""Where a graph's signal lies: what the validation score loses without each kind of evidence."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

BLOCKS = 20  # of the validation items. Two models' differences over them give a paired error.
NAMES = {
    "features": "features (a node's own or its neighbours')",
    "labels": "neighbours' labels",
    "place": "nodes' places in the graph",
    "role": "nodes' structural roles",
    "paths": "shared neighbours and short paths",
    "time": "how recently nodes were active",
    "counts": "counts of labels and degrees",
    "subtrees": "small substructures",
    "shape": "descriptors of whole graphs",
    "network": "what a network learns",
}


class BlockScores(NamedTuple):
    """A validation score, and the same on each block of the items."""

    whole: float
    blocks: Sequence[float]


class Signal(TypedDict):
    """`loss` ± `se` without it. `alone` is the best score of a member that has nothing else."""

    signal: str
    loss: float
    se: float
    alone: float | None


def measured(
    everything: BlockScores, without: Mapping[str, BlockScores], alone: Mapping[str, float]
) -> list[Signal]:
    """The greatest loss first."""
    found = []
    for name, scores in without.items():
        gaps = np.subtract(everything.blocks, scores.blocks)
        gaps = gaps[np.isfinite(gaps)]
        se = float(gaps.std(ddof=1) / np.sqrt(len(gaps))) if len(gaps) > 1 else 0.5
        loss = everything.whole - scores.whole
        found.append(Signal(signal=name, loss=loss, se=se, alone=alone.get(name)))
    return sorted(found, key=lambda each: -each["loss"])


def paragraph(signals: Sequence[Signal]) -> str:
    if not signals:
        return "Where the signal lies was not measured: that takes a combination of unlike members."

    def name(signal: Signal) -> str:
        return NAMES.get(signal["signal"], signal["signal"])

    def loss(signal: Signal) -> str:
        return f"{signal['loss']:.3f} ± {signal['se']:.3f} without {name(signal)}"

    needed = [each for each in signals if each["loss"] > 2 * each["se"]]
    sentences = []
    if needed:
        losses = _listed([*map(loss, needed)])
        sentences.append(f"The combination's validation score falls by {losses}.")
    if spare := [name(each) for each in signals if each not in needed]:
        start = "Given the other evidence, the combination loses nothing measurable without "
        sentences.append(f"{start}{'any one of ' * (len(spare) > 1)}{_listed(spare, 'or')}.")
    alone = sorted(((s["alone"], name(s)) for s in signals if s["alone"] is not None), reverse=True)
    if alone:
        scores = _listed([f"{score:.3f} from {kind}" for score, kind in alone])
        sentences.append(f"The best members that use one kind of evidence score {scores}.")
    return " ".join(sentences)


def _listed(items: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
