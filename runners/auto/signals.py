"""Where a graph's signal lies: what the validation score loses without each kind of evidence."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict

from runners.trial import paired_error
from runners.wording import listed

if TYPE_CHECKING:
    from runners.tasks.base import Scores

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


class Signal(TypedDict):
    """`loss` ± `se` without it. `alone` is the best score of a member that has nothing else."""

    signal: str
    loss: float
    se: float
    alone: float | None


def measured(
    everything: "Scores", without: Mapping[str, "Scores"], alone: Mapping[str, float]
) -> list[Signal]:
    """The greatest loss first."""
    found = []
    for name, scores in without.items():
        loss, se = everything.val - scores.val, paired_error(everything, scores)
        found.append(Signal(signal=name, loss=loss, se=se, alone=alone.get(name)))
    return sorted(found, key=lambda each: -each["loss"])


def name_of(signal: Signal) -> str:
    return NAMES.get(signal["signal"], signal["signal"])


def is_needed(signal: Signal) -> bool:
    return signal["loss"] > 2 * signal["se"]


def paragraph(signals: Sequence[Signal]) -> str:
    if not signals:
        return "Where the signal lies was not measured: that takes a combination of unlike members."

    def loss(signal: Signal) -> str:
        return f"{signal['loss']:.3f} ± {signal['se']:.3f} without {name_of(signal)}"

    needed = [each for each in signals if is_needed(each)]
    sentences = []
    if needed:
        losses = listed([*map(loss, needed)])
        sentences.append(f"The combination's validation score falls by {losses}.")
    if spare := [name_of(each) for each in signals if each not in needed]:
        start = "Given the other evidence, the combination loses nothing measurable without "
        sentences.append(f"{start}{'any one of ' * (len(spare) > 1)}{listed(spare, 'or')}.")
    alone = sorted(
        ((s["alone"], name_of(s)) for s in signals if s["alone"] is not None), reverse=True
    )
    if alone:
        scores = listed([f"{score:.3f} from {kind}" for score, kind in alone])
        sentences.append(f"The best members that use one kind of evidence score {scores}.")
    return " ".join(sentences)
