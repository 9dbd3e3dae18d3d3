"""The exchange algorithm (Murray, Ghahramani and MacKay, 2006).

It proposes coefficients, draws a graph from them, and offers to swap them with the current
coefficients, which belong to the observed graph. Each Z then stands above and below the line.

Here a whole pool of proposals is drawn at once, and they swap with each other as well as with
the observed graph's. Such swaps cost next to nothing, so one graph serves many of them. With
many coefficients, two proposals would seldom be near enough to swap, so each pool varies only
a few uncorrelated directions, in turn.
"""

import math
from collections.abc import Callable

import attrs
import numpy as np

from ergm.inference.bayes.barriers import PhaseBarriers
from ergm.inference.bayes.coordinates import PosteriorCoordinates
from ergm.inference.bayes.prior import Gaussian
from ergm.inference.bayes.run_lengths import RunLengths
from ergm.models.base import ERGM
from ergm.numerics import finite_part
from ergm.runtime.compiling import compiled, helper
from ergm.runtime.streams import Random
from ergm.samplers.running.jobs import CoefficientChain
from ergm.samplers.toggling.short_runs import ShortRuns

_MOST_DIRECTIONS = 5
_DIRECTIONS_IN_TURN, _POOL_IN_TURN = 4, 12
_LEAST_POOL = 16
_PARTNERS = 4  # How many others in the pool a proposal should be able to swap with.
_OFFERS_PER_MEMBER = 8
_FREEDOM = 5  # Of Student's t, whose tails reach a skewed posterior's.


@attrs.frozen(eq=False)
class Exchange:
    """The job. Its chains record `yields` draws of the coefficients in each row.

    Attributes
    ----------
    guide
        A normal approximation to the posterior in the coordinates of `transform`.
    """

    transform: PosteriorCoordinates = attrs.field(repr=False)
    prior: Gaussian
    guide: Gaussian
    lengths: RunLengths
    barriers: PhaseBarriers

    @property
    def directions(self) -> int:
        """The number of directions that one sweep varies."""
        size = len(self.guide.mean)
        return size if size <= _MOST_DIRECTIONS else _DIRECTIONS_IN_TURN

    @property
    def turns(self) -> float:
        """The number of sweeps that vary every direction once."""
        return len(self.guide.mean) / self.directions

    @property
    def pool(self) -> int:
        """The number of proposals in one sweep."""
        if self.turns > 1:
            return _POOL_IN_TURN
        # A sweep fills in the unobserved dyads only once, so a large pool would gain little.
        if not self.transform.problem.observation.gives_statistics:
            return _LEAST_POOL
        acceptance = math.erfc(math.sqrt(self.directions) / 2)
        return max(_LEAST_POOL, int(_PARTNERS / acceptance))

    @property
    def yields(self) -> int:
        """The number of draws from one sweep."""
        return 1 if self.turns > 1 else self.pool // 2

    def prepare(self, model: ERGM) -> Callable[..., CoefficientChain]:
        matching = self.transform.problem.observation.matching
        start = ShortRuns.prepare(model, self.lengths.sampler, matching)
        return lambda initial, rng: _ExchangeChain(self, start(initial, rng), rng)

    def candidates(
        self, current: np.ndarray, turn: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The current coordinates followed by proposals, and the log density of proposing each."""
        count, pool = self.directions, self.pool
        varied = (turn * count + np.arange(count)) % len(current)
        scores = np.empty((pool + 1, count))
        scores[0] = self.guide.scores(current)[varied]
        scores[1:] = rng.standard_normal((pool, count))
        scores[1:] *= np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (pool, 1)))
        densities = -(_FREEDOM + count) / 2 * np.log1p(np.square(scores).sum(axis=1) / _FREEDOM)
        return current + (scores - scores[0]) @ self.guide.root[varied], densities

    def weigh(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each candidate's coefficients and parameters, and its log prior within the barriers."""
        points, merits = self.transform.points(candidates)
        parameters = self.transform.problem.canonical(points)
        merits -= self.prior.squared_distances(points) / 2
        merits -= np.logaddexp(0, self.barriers.heights(parameters))
        return points, parameters, np.maximum(merits, -1e100)


class _ExchangeChain(CoefficientChain):
    """It starts at the guide's mean."""

    remembered = "current", "turn"

    def __init__(self, exchange: Exchange, graphs: ShortRuns, rng: np.random.Generator) -> None:
        self.exchange, self.graphs, self.rng = exchange, graphs, rng
        self.current, self.turn = exchange.guide.mean, 0

    @property
    def sweep_cost(self) -> float:
        typical = self.exchange.lengths.sweeps(self.exchange.guide.mean[None])[0]
        return self.exchange.pool * typical * self.graphs.sweep_cost

    def step(self) -> tuple[np.ndarray, float]:
        exchange, graphs = self.exchange, self.graphs
        candidates, densities = exchange.candidates(self.current, self.turn, self.rng)
        points, parameters, merits = exchange.weigh(candidates)
        sweeps = exchange.lengths.sweeps(candidates)
        observed = graphs.impute(parameters[0], int(sweeps[0]))
        gaps = graphs.make(parameters[1:], sweeps[1:]) - observed
        # How well each candidate suits each graph, the observed one first.
        fits = np.column_stack([merits - densities, finite_part(parameters) @ gaps.T])
        # A candidate that leaves no law has no graph, and so trades with none.
        lost = np.flatnonzero(np.isnan(fits).any(axis=0))
        fits[lost], fits[:, lost], fits[lost, lost] = -1e100, -1e100, 0.0
        chosen = np.empty(exchange.yields, np.int64)
        _swap(fits, Random.seeded_by(self.rng), chosen)
        self.current, self.turn = candidates[chosen[-1]], self.turn + 1
        return points[chosen].ravel(), 0


@compiled
def _swap(fits: np.ndarray, random: Random, chosen: np.ndarray) -> None:
    """Shuffle candidates among the graphs, and note which the observed graph has now and then."""
    size = len(fits)
    owners = np.empty(size, np.int64)
    for graph in range(size):
        owners[graph] = graph
    for draw in range(len(chosen)):
        for _ in range(_OFFERS_PER_MEMBER * size):
            _offer(fits, owners, random, random.below(size), random.below(size))
            _offer(fits, owners, random, 0, random.below(size))
        chosen[draw] = owners[0]


@helper
def _offer(fits: np.ndarray, owners: np.ndarray, random: Random, one: int, other: int) -> None:
    mine, theirs = owners[one], owners[other]
    gain = (fits[theirs, one] - fits[mine, one]) + (fits[mine, other] - fits[theirs, other])
    if gain >= 0 or (gain > -40 and random.uniform() < math.exp(gain)):
        owners[one], owners[other] = theirs, mine
