"""The benchmark's cases. The held-out ones are on graphs that no tuner was designed on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from eautogr.config import compose_job

TABLES = Path(__file__).parent / "tables"
NODES, LINKS = "classification", "link_prediction"


@dataclass(frozen=True)
class Case:
    """
    shared: configurations run on the full graph and on every subgraph.
    uniform: further, evenly spread configurations, run on the full graph alone.
    """

    dataset: str
    algo: str
    task: str
    shared: int
    uniform: int = 0
    held_out: bool = False

    @property
    def name(self) -> str:
        return f"{self.dataset}-{self.algo}-{self.task}"

    @property
    def trials_file(self) -> Path:
        return TABLES / f"{self.name}.csv"

    @property
    def graphs_file(self) -> Path:
        return TABLES / f"{self.name}.graphs.csv"

    @cached_property
    def config(self) -> dict[str, Any]:
        return compose_job([f"dataset={self.dataset}", f"algo={self.algo}", f"task={self.task}"])


CASES = [
    Case("blogcatalog", "deepwalk", NODES, 48),
    Case("wikipedia", "deepwalk", NODES, 56),
    Case("cora", "deepwalk", LINKS, 56),
    Case("pubmed", "arope", LINKS, 64, 64),
    Case("blogcatalog", "arope", LINKS, 64),
    Case("wikipedia", "arope", NODES, 64),
    Case("cora", "arope", NODES, 64),
    Case("pubmed", "gcn", NODES, 40, 24),
    Case("cora", "gcn", NODES, 40, 80),
    Case("cora", "gcn", LINKS, 40, 40),
    Case("citeseer", "gcn", NODES, 40, 60),
    Case("citeseer", "gcn", LINKS, 40, 40),
    Case("ppi", "deepwalk", NODES, 48),
    Case("wikipedia", "deepwalk", LINKS, 48),
    Case("blogcatalog", "arope", NODES, 64),
    Case("ppi", "arope", LINKS, 64),
    Case("amazon_photo", "deepwalk", NODES, 48, 24, held_out=True),
    Case("amazon_photo", "arope", NODES, 48, 48, held_out=True),
    Case("amazon_photo", "gcn", NODES, 40, 40, held_out=True),
    Case("amazon_photo", "arope", LINKS, 48, 48, held_out=True),
    Case("actor", "deepwalk", LINKS, 48, 24, held_out=True),
    Case("actor", "arope", LINKS, 48, 48, held_out=True),
    Case("chameleon_filtered", "deepwalk", LINKS, 48, 48, held_out=True),
    Case("chameleon_filtered", "arope", LINKS, 48, 48, held_out=True),
    Case("chameleon_filtered", "gcn", LINKS, 40, 40, held_out=True),
    Case("minesweeper", "deepwalk", LINKS, 48, 24, held_out=True),
    Case("minesweeper", "gcn", NODES, 40, 40, held_out=True),
    Case("minesweeper", "gcn", LINKS, 40, 40, held_out=True),
]
BY_NAME = {case.name: case for case in CASES}
