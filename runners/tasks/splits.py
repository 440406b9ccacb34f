"""Divide labelled nodes, edges or graphs into training, validation and test parts."""

from dataclasses import dataclass

import numpy as np

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.dataset import TEST, TRAIN, UNLISTED, VAL, Dataset

MIN_ITEMS = 20


@dataclass(frozen=True, eq=False)
class Split:
    """Sorted positions. `origin` tells the user how they were chosen."""

    train: Array
    val: Array
    test: Array
    origin: str = "at random"

    def describe(self, items: str) -> str:
        sizes = f"{len(self.train):,} training, {len(self.val):,} validation, {len(self.test):,}"
        return f"{sizes} test {items}, {self.origin}"

    @property
    def parts(self) -> dict[str, Array]:
        return {"training": self.train, "validation": self.val, "test": self.test}

    def require_all_parts(self, items: str) -> None:
        for name, part in self.parts.items():
            if not len(part):
                raise InputError(f"The split leaves no {name} {items}: {self.describe(items)}.")


@dataclass(frozen=True)
class Shares:
    val: float
    test: float

    def __post_init__(self) -> None:
        numbers = all(type(share) in (int, float) for share in (self.val, self.test))
        if not (numbers and self.val > 0 and self.test > 0 and self.val + self.test < 1):
            raise InputError(
                "task.val_share and task.test_share must be above 0 and sum to less than 1, "
                f"not {self.val!r} and {self.test!r}."
            )


def require_enough(count: int, items: str) -> None:
    if count < MIN_ITEMS:
        raise InputError(
            f"The graph is too small to split: it has {count} {items}, and training, validation "
            f"and test need {MIN_ITEMS} between them."
        )


def require_no_split_column(data: Dataset, items: str) -> None:
    """A split that stands in the user's table is not passed over without asking."""
    if items in data.split_columns:
        path, column = data.split_columns[items]
        raise InputError(
            f"{path}: column {column!r} divides the {items} into training and test. Set "
            f"task.split_file={path} to keep that split, or dataset.ignore_columns=[{column}] for "
            "a random one."
        )


def random_split(
    items: Array,
    val_share: float,
    test_share: float,
    rng: np.random.Generator,
    strata: Array | None = None,
) -> Split:
    """With `strata`, item i has the class `strata[i]`, and each class is split by itself."""
    shuffled, pieces = rng.permutation(items), []
    classes = np.zeros(len(items)) if strata is None else strata[shuffled]
    for name in np.unique(classes) if len(items) else [0]:
        own = shuffled[classes == name]
        least = strata is not None and len(own) >= 3  # then every part gets one
        sizes = [max(round(s * len(own)), least and s > 0) for s in (test_share, val_share)]
        pieces.append(np.split(own, np.cumsum(sizes)))
    test, val, train = (np.sort(np.concatenate(part)) for part in zip(*pieces, strict=True))
    return Split(train, val, test, "at random" + " within each class" * (strata is not None))


def validation_folds(
    split: Split, count: int, rng: np.random.Generator, strata: Array | None = None
) -> list[Split]:
    """The training and validation items, dealt anew into `count` folds. None for a count of 1."""
    items = np.union1d(split.train, split.val)
    dealt = items[by_class(np.zeros(len(items)) if strata is None else strata[items], rng)]
    parts = [np.sort(dealt[fold::count]) for fold in range(count)] if count > 1 else []
    return [Split(np.setdiff1d(items, val), val, items[:0]) for val in parts]


def by_class(classes: Array, rng: np.random.Generator) -> Array:
    """A random order within each class. Evenly spaced picks from it are a stratified sample."""
    return np.lexsort((rng.random(len(classes)), classes))


def newest_split(times: Array, shares: Shares) -> Split:
    """The newest items are the test part. Items of equal time stay together."""
    moments, counts = np.unique(times, return_counts=True)
    if len(moments) < 3:
        raise InputError(
            f"task.time_column has {len(moments)} distinct value(s); training, validation and "
            "test edges need at least three."
        )
    before = np.cumsum(counts) / len(times)
    val_end = int(np.clip(np.abs(before - (1 - shares.test)).argmin(), 1, len(moments) - 2))
    train_end = min(int(np.abs(before - (1 - shares.test - shares.val)).argmin()), val_end - 1)
    part = np.searchsorted(moments[[train_end, val_end]], times)
    train, val, test = (np.flatnonzero(part == code) for code in (TRAIN, VAL, TEST))
    return Split(train, val, test, "oldest to newest")


def given_split(
    items: Array,
    parts: Array,
    shares: Shares,
    rng: np.random.Generator,
    strata: Array | None = None,
) -> Split:
    """The user's own split; `parts[i]` is the part of `items[i]`."""
    train, val, test, unlisted = (items[parts == code] for code in (TRAIN, VAL, TEST, UNLISTED))
    origin = "as given"
    if not len(train):
        train, origin = unlisted, origin + "; those it does not list are for training"
    elif len(unlisted):
        origin += f"; {len(unlisted):,} that it does not list are not used"
    if not len(val):
        drawn = random_split(train, shares.val / (1 - shares.test), 0, rng, strata)
        train, val, origin = drawn.train, drawn.val, origin + "; validation drawn from training"
    return Split(train, val, test, origin)
