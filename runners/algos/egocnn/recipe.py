"""Everything that decides how one network is built and trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """
    kind: egocnn, gat or gcn.
    neighbours: K. With 0, a node's input is its own label, attributes and degree.
    epochs: the most that are run.
    patience: training stops after so many epochs without progress on the validation graphs.
    critical: attention or gradcam.
    """

    kind: str
    neighbours: int
    layers: int
    channels: int
    tied: bool
    readout: str
    lr: float
    dropout: float
    weight_decay: float
    epochs: int
    patience: int
    critical: str
