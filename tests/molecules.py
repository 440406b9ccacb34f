"""Small tables of molecules, in which the acids are one class."""

import numpy as np
import pandas as pd

RINGS = """c1ccccc1 c1ccncc1 c1cccs1 c1ccco1 C1CCCCC1 C1CCCC1 C1CC1 C1CCOCC1 c1cncnc1 C1CCC1
    N1CCOCC1 N1CCCC1 c1ccc2ccccc2c1 c1cc[nH]c1 C1CCCCCC1 N1CCCCC1""".split()  # noqa: SIM905
ACIDS, OTHERS = ["OC(=O)", "OC(=O)C(C)"], ["COC(=O)", "NC(=O)", "OC", "CC(=O)", "CC(C)", "CN(C)"]


def acid_table(count=80, seed=0):
    """Scaffolds are of unlike sizes, and some molecules are in it twice."""
    rng, acid = np.random.default_rng(seed), np.arange(count) % 2
    rings = rng.choice(RINGS, count)
    smiles = [
        rng.choice(ACIDS if is_acid else OTHERS) + "C" * rng.integers(1, 4) + ring
        for is_acid, ring in zip(acid, rings, strict=True)
    ]
    return pd.DataFrame({"name": [f"m{i}" for i in range(count)], "smiles": smiles, "acid": acid})
