"""Made-up studies whose true importance is known: five hyperparameters, of which one is inert."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from runners.arrays import Array
from runners.graphs.profile import FULL
from runners.trial import Trial
from runners.tuners.space import Space
from runners.workers import OK

SIZE, ACTIVE = 5, 4
GRID = 20  # points along each axis, for the true shares
SPACE = Space.parse({f"x{i}": {"low": 0.0, "high": 1.0} for i in range(SIZE)})
SUBGRAPHS, SUBGRAPH_TRIALS, FULL_TRIALS = 5, 25, 10
SPREAD = 0.05  # of the full-graph score over the space
FULL_NOISE = 0.005
LEAD = 1.5  # the top share is at least this many times the second, so that there is a right answer

Function = Callable[[Array], Array]


@dataclass(frozen=True)
class MadeUpGraph:
    nodes: int
    edges: int
    statistics: Array
    signature: Array


@dataclass(frozen=True)
class Subgraphs:
    """
    alike: the correlation of their function with the full graph's.
    gains: the range of the factor by which each one stretches it.
    """

    alike: float
    gains: tuple[float, float]
    noise: float


@dataclass(frozen=True)
class Scenario:
    """
    interacting: a product of two curves carries about a third of the variance.
    correlated: the inert hyperparameter is sampled with correlation 0.8 to the top one.
    bunched: the full trials lie around the best subgraph trial, as a tuner's do.
    loudness: the noise, in units of the sampling error that the trials state.
    """

    subgraphs: Subgraphs
    interacting: bool = False
    correlated: bool = False
    bunched: bool = False
    spread: float = SPREAD
    loudness: float = 1.0


FAITHFUL = Subgraphs(1.0, (1.0, 1.0), FULL_NOISE)
ROUGH = Subgraphs(0.95, (0.6, 1.3), 2.5 * FULL_NOISE)
UNRELATED = Subgraphs(0.0, (0.6, 1.3), 2.5 * FULL_NOISE)
SCENARIOS = {
    f"{name}, {kind}": Scenario(subgraphs, **options)
    for name, subgraphs in (("faithful", FAITHFUL), ("rough", ROUGH))
    for kind, options in (
        ("independent", {}),
        ("correlated", {"correlated": True}),
        ("interacting", {"interacting": True}),
        ("interacting and bunched", {"interacting": True, "bunched": True}),
    )
} | {"unrelated, independent": Scenario(UNRELATED)}
NOISE_SCENARIOS = {
    "noise": Scenario(ROUGH, spread=0.0),
    "noise twice the stated error": Scenario(ROUGH, spread=0.0, loudness=2.0),
}


@dataclass(frozen=True)
class Study:
    graphs: dict[str, MadeUpGraph]
    trials: list[Trial]
    truth: Array


def make_study(scenario: Scenario, rng: np.random.Generator) -> Study:
    parts, active = scenario.subgraphs, rng.permutation(SIZE)[:ACTIVE]
    function, truth = _with_a_leader(rng, active, scenario.interacting)
    elsewhere = active if parts.alike else rng.permutation(SIZE)[:ACTIVE]
    other = _function(rng, elsewhere, scenario.interacting)[0]

    normals = rng.standard_normal((SUBGRAPH_TRIALS + FULL_TRIALS, SIZE))
    if scenario.correlated:
        inert, top = truth.argmin(), truth.argmax()
        normals[:, inert] = 0.8 * normals[:, top] + 0.6 * normals[:, inert]
    cheap, full = np.split(ndtr(normals), [SUBGRAPH_TRIALS])
    homes = np.arange(SUBGRAPH_TRIALS) % SUBGRAPHS
    gains, means = rng.uniform(*parts.gains, SUBGRAPHS), rng.uniform(0.35, 0.6, SUBGRAPHS)
    shape = parts.alike * function(cheap) + np.sqrt(1 - parts.alike**2) * other(cheap)
    changes = rng.normal(scenario.spread * gains[homes] * shape, scenario.loudness * parts.noise)
    if scenario.bunched:
        full = np.clip(cheap[changes.argmax()] + rng.normal(0, 0.2, full.shape), 0, 1)
    scores = rng.normal(0.6 + scenario.spread * function(full), scenario.loudness * FULL_NOISE)

    names = [f"walk{home + 1}" for home in homes] + [FULL] * FULL_TRIALS
    errors = [parts.noise] * SUBGRAPH_TRIALS + [FULL_NOISE] * FULL_TRIALS
    rows = zip(names, [*cheap, *full], [*(means[homes] + changes), *scores], errors, strict=True)
    trials = [
        Trial(number, name, OK, SPACE.decode(point), float(val), val_se=error)
        for number, (name, point, val, error) in enumerate(rows, 1)
    ]
    fractions = {name: 1.0 if name == FULL else rng.uniform(0.05, 0.2) for name in names}
    return Study({name: _graph(part, rng) for name, part in fractions.items()}, trials, truth)


def grid_shares(values: Array) -> Array:
    """Shapley effects of a function on a full grid, from the variances of its conditional means."""
    axes = range(values.ndim)
    pure: dict[tuple[int, ...], float] = {}
    shares = np.zeros(values.ndim)
    for group in (group for order in axes for group in combinations(axes, order + 1)):
        total = values.mean(axis=tuple(set(axes) - set(group))).var()
        pure[group] = total - sum(part for inner, part in pure.items() if set(inner) < set(group))
        shares[list(group)] += pure[group] / len(group)
    return shares / shares.sum()


def _graph(fraction: float, rng: np.random.Generator) -> MadeUpGraph:
    statistics = np.array([2e4, 1e5, 5e4, 0.1, 500, 1]) * fraction * rng.uniform(0.8, 1.2, 6)
    return MadeUpGraph(int(statistics[0]), int(statistics[1]), statistics, np.ones(11))


def _with_a_leader(
    rng: np.random.Generator, places: Array, interacting: bool
) -> tuple[Function, Array]:
    while True:
        function, truth = _function(rng, places, interacting)
        second, first = np.sort(truth)[-2:]
        if first >= LEAD * second:
            return function, truth


def _function(rng: np.random.Generator, places: Array, interacting: bool) -> tuple[Function, Array]:
    """A function of mean 0 and variance 1, and its true shares."""
    curves = [_curve(rng) for _ in range(ACTIVE + 2)]
    sizes = np.sqrt(rng.dirichlet(np.ones(ACTIVE)))
    left, right = rng.permutation(ACTIVE)[:2]

    def raw(columns: Sequence[Array]) -> Array:
        total = sum(size * curves[i](columns[i]) for i, size in enumerate(sizes))
        return total + 0.7 * interacting * curves[-1](columns[left]) * curves[-2](columns[right])

    values = raw(np.ix_(*[(np.arange(GRID) + 0.5) / GRID] * ACTIVE))
    truth = np.zeros(SIZE)
    truth[places] = grid_shares(values)
    mean, spread = values.mean(), values.std()
    return lambda points: (raw(list(points[:, places].T)) - mean) / spread, truth


def _curve(rng: np.random.Generator) -> Function:
    """A slope, a plateau, a hill, a narrow peak or a step, of mean 0 and variance 1."""
    centre, rate, sign = rng.uniform(0.25, 0.75), rng.uniform(3, 8), rng.choice([-1, 1])
    shapes: list[Function] = [
        lambda x: sign * x,
        lambda x: -np.exp(-rate * x),
        lambda x: -((x - centre) ** 2),
        lambda x: np.exp(-(((x - centre) / 0.25) ** 2)),
        lambda x: sign * np.tanh(rate * (x - centre)),
    ]
    shape = shapes[rng.integers(len(shapes))]
    values = shape(np.linspace(0, 1, 201))
    return lambda x: (shape(x) - values.mean()) / values.std()
