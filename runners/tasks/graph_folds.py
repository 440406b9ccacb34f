"""Split a collection so that no graph is scored by a model that was trained on a copy of it."""

from dataclasses import replace

import numpy as np

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.dataset import TRAIN, UNLISTED, VAL
from runners.tasks.splits import Shares, Split, by_class, given_split
from runners.wording import counted

FOLDS = 10


def deal_folds(
    classes: Array, groups: Array, rng: np.random.Generator, count: int = FOLDS
) -> Array:
    """Each graph's fold, stratified by class. A group stays together; if too large, in fold −1.

    If a class is too small to reach every fold, the first folds are those with the most classes.
    """
    order = by_class(classes, rng)
    _, first, groups, sizes = np.unique(groups[order], True, True, True)
    content = np.zeros((len(sizes), classes.max() + 1))
    np.add.at(content, (groups, classes[order]), 1)
    held, folds = np.zeros((count, content.shape[1])), np.full(len(sizes), -1)
    for group in np.lexsort((first, -sizes)):
        if sizes[group] <= max(len(classes) / count, 1):
            fold = np.lexsort((held.sum(axis=1), held @ content[group]))[0]
            held[fold] += content[group]
            folds[group] = fold
    # Without the shuffle, the first fold, which is the default, would have the largest group.
    shuffle = rng.permutation(count) if sizes.max() > 1 else np.arange(count)
    names = np.argsort(np.lexsort((shuffle, -np.count_nonzero(held, axis=1))))
    return np.append(names, -1)[folds[groups][np.argsort(order)]]


def fold_split(
    labelled: Array, classes: Array, groups: Array, fold: int, rng: np.random.Generator
) -> Split:
    """`fold` tests, the next one validates, and the others train."""
    folds = deal_folds(classes[labelled], groups[labelled], rng)
    test, val = folds == fold, folds == (fold + 1) % FOLDS
    if not (test.any() and val.any()):
        distinct = counted(len(np.unique(groups[labelled])), "distinct graph")
        raise InputError(
            f"The {len(labelled):,} labelled graphs are copies of {distinct}, too few for {FOLDS} "
            "folds. task.group_copies=false lets copies cross the folds; the score then tells how "
            "well they are remembered."
        )
    origin = f"stratified by class; task.fold={fold} of folds 0 to {FOLDS - 1}"
    if large := np.count_nonzero(folds < 0):
        origin += f"; {large:,} copies, in groups too large for a fold, stay in training"
    return Split(labelled[~test & ~val], labelled[val], labelled[test], origin)


def file_split(
    labelled: Array, classes: Array, groups: Array, parts: Array, rng: np.random.Generator
) -> Split:
    """The user's `parts` are kept. If none validates, a fold of the training graphs does."""
    parts, drawn = parts[labelled], ""
    pool = np.flatnonzero(parts == (TRAIN if (parts == TRAIN).any() else UNLISTED))
    if len(pool) and not (parts == VAL).any():
        folds = deal_folds(classes[labelled[pool]], groups[labelled[pool]], rng)
        parts[pool[folds == 0]], drawn = VAL, "; validation drawn from training"
    split = given_split(labelled, parts, Shares(0.1, 0.1), rng)
    return replace(split, origin=split.origin + drawn)


def grouped_folds(
    split: Split, classes: Array, groups: Array, count: int, rng: np.random.Generator
) -> list[Split]:
    """As `validation_folds`, but copies stay together."""
    if count == 1:
        return []
    items = np.union1d(split.train, split.val)
    folds = deal_folds(classes[items], groups[items], rng, count)
    return [Split(items[folds != k], items[folds == k], items[:0]) for k in range(count)]


def copy_facts(split: Split, copies: Array) -> list[str]:
    """How many graphs repeat another, and how many of them cross the split."""
    used = np.concatenate(list(split.parts.values()))
    if not (repeats := len(used) - len(np.unique(copies[used]))):
        return []
    test = np.isin(copies[split.test], copies[np.append(split.train, split.val)]).sum()
    val = np.isin(copies[split.val], copies[split.train]).sum()
    found = f"{counted(repeats, 'graph is a copy', 'graphs are copies')} of another"
    if not (test or val):
        return [f"{found}; copies stay in one part"]
    return [
        f"{found}; {test:,} test and {val:,} validation graphs have a copy that the model has "
        "seen, which can flatter the scores"
    ]
