"""The exchange algorithm (Murray, Ghahramani and MacKay, 2006).

It proposes coefficients, draws a graph from them, and offers to swap them with the current
coefficients, which belong to the observed graph. Each Z then stands above and below the line.

Here a whole pool of proposals is drawn at once, and they swap with each other as well as with
the observed graph's. Such swaps cost next to nothing, so one graph serves many of them. With
many coefficients, two proposals are seldom near enough to swap; the pool is then a single step
of a random walk.
"""

import math
from collections.abc import Callable
from functools import partial

import attrs
import numpy as np

from ergm.checkpoint import Arrays
from ergm.compiling import compiled, helper
from ergm.inference.bayes.chart import Chart
from ergm.inference.bayes.pacing import Pacing
from ergm.inference.bayes.prior import Gaussian
from ergm.inference.bayes.walls import Walls
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph
from ergm.numerics import finite_part
from ergm.samplers.base import Batch, Chain, Sampler, Starter
from ergm.samplers.excursions import Excursions
from ergm.streams import Random

_MOST_POOLED_COEFFICIENTS = 10
_LEAST_POOL, _MOST_POOL = 16, 128
_PARTNERS = 4  # How many others in the pool a proposal should be able to swap with.
_OFFERS_PER_MEMBER = 8
_FREEDOM = 5  # Of Student's t, whose tails reach a skewed posterior's.
_STRIDE = 2.4  # Of the random walk, in standard deviations over all coefficients.


@attrs.frozen(eq=False)
class Exchange(Sampler):
    """Its chains record coefficients in place of statistics: `yields` draws in each row.

    Attributes
    ----------
    guide
        A normal approximation to the posterior in the coordinates of `chart`.
    """

    chart: Chart = attrs.field(repr=False)
    prior: Gaussian
    guide: Gaussian
    pacing: Pacing
    walls: Walls

    @property
    def pool(self) -> int:
        """The number of proposals in one sweep."""
        if (size := len(self.guide.mean)) > _MOST_POOLED_COEFFICIENTS:
            return 1
        acceptance = math.erfc(math.sqrt(size) / 2)
        # A sweep fills in the unobserved dyads only once, so a large pool would gain little.
        most = _LEAST_POOL if len(self.chart.canonical.terms.network.missing) else _MOST_POOL
        return int(np.clip(_PARTNERS / acceptance, _LEAST_POOL, most))

    @property
    def yields(self) -> int:
        """The number of draws from one sweep."""
        return max(1, self.pool // 2)

    def prepare(self, model: ERGM) -> Starter:
        return partial(_ExchangeChain, model, self, Excursions.prepare(model))

    def candidates(self, current: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The current coordinates, followed by proposals."""
        noise = self.guide.noise(self.pool, rng)
        if self.pool == 1:
            return np.vstack([current, current + _STRIDE / math.sqrt(len(current)) * noise])
        scales = np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (self.pool, 1)))
        return np.vstack([current, self.guide.mean + scales * noise])

    def weigh(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each candidate's coefficients and parameters, and its log prior over its log proposal."""
        points, merits = self.chart.points(candidates)
        parameters = self.chart.canonical.parameters(points)
        merits -= self.prior.squared_distances(points) / 2
        if self.pool > 1:
            power = (_FREEDOM + candidates.shape[1]) / 2
            merits += power * np.log1p(self.guide.squared_distances(candidates) / _FREEDOM)
        merits -= np.logaddexp(0, self.walls.heights(parameters))
        return points, parameters, np.maximum(merits, -1e100)


class _ExchangeChain(Chain):
    """It starts at the guide's mean."""

    def __init__(
        self,
        model: ERGM,
        exchange: Exchange,
        start: Callable[[np.random.Generator], Excursions],
        initial: CompactGraph,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(model)
        self._exchange, self._rng = exchange, rng
        self._graphs = start(rng)
        self._current = exchange.guide.mean

    @property
    def sweep_cost(self) -> float:
        typical = self._exchange.pacing.sweeps(self._exchange.guide.mean[None])[0]
        return self._exchange.pool * typical * self._graphs.chain.sweep_cost

    def edges(self) -> np.ndarray:
        return self._graphs.chain.edges()

    def tune(self) -> None:
        self._graphs.chain.tune()

    def state(self) -> Arrays:
        return self._graphs.state() | {"current": self._current}

    def restore(self, state: Arrays) -> None:
        self._graphs.restore(state)
        self._current = state["current"]

    def sweep(self) -> None:
        self._draw()

    def trace(self, draws: int, thin: int) -> Batch:
        rows = [[self._draw() for _ in range(thin)][-1].ravel() for _ in range(draws)]
        return Batch(np.array(rows), np.zeros(draws))

    def _draw(self) -> np.ndarray:
        exchange, graphs = self._exchange, self._graphs
        candidates = exchange.candidates(self._current, self._rng)
        points, parameters, merits = exchange.weigh(candidates)
        sweeps = exchange.pacing.sweeps(candidates)
        observed = graphs.impute(parameters[0], int(sweeps[0]))
        gaps = graphs.make(parameters[1:], sweeps[1:]) - observed
        # How well each candidate suits each graph, the observed one first.
        fits = np.column_stack([merits, finite_part(parameters) @ gaps.T])
        chosen = np.empty(exchange.yields, np.int64)
        _swap(fits, Random.seeded_by(self._rng), chosen)
        self._current = candidates[chosen[-1]]
        return points[chosen]


@compiled
def _swap(fits: np.ndarray, random: Random, chosen: np.ndarray) -> None:
    """Shuffle candidates among the graphs, and note which the observed graph has now and then."""
    size = len(fits)
    owners = np.empty(size, np.int64)
    for graph in range(size):
        owners[graph] = graph
    for draw in range(len(chosen)):
        for _ in range(_OFFERS_PER_MEMBER * size if size > 2 else 0):
            _offer(fits, owners, random, random.below(size), random.below(size))
            _offer(fits, owners, random, 0, random.below(size))
        _offer(fits, owners, random, 0, 1 + random.below(size - 1))
        chosen[draw] = owners[0]


@helper
def _offer(fits: np.ndarray, owners: np.ndarray, random: Random, one: int, other: int) -> None:
    mine, theirs = owners[one], owners[other]
    gain = (fits[theirs, one] - fits[mine, one]) + (fits[mine, other] - fits[theirs, other])
    if gain >= 0 or (gain > -40 and random.uniform() < math.exp(gain)):
        owners[one], owners[other] = theirs, mine
