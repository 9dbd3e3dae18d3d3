"""How long a chain must run from the observed network before its graph counts as a draw.

Too short a run leaves the graph like the observed one, which widens and shifts the posterior.
Chains can be far slower in the posterior's tails than at its centre, so the length follows
autocorrelation times that are measured across it.
"""

from contextlib import suppress
from typing import Self

import attrs
import numpy as np

from ergm.diagnostics.degeneracy import FEW_DYADS, edge_ceiling
from ergm.inference.bayes.chart import Chart
from ergm.inference.bayes.prior import Gaussian
from ergm.inference.explorer import Explorer
from ergm.inference.problem import Problem
from ergm.resources import Resources
from ergm.samplers.metropolis import Metropolis
from ergm.samplers.runner import Runaway

_TIMES_PER_RUN = 2.5
# With few dyads no walls are sought, and chains must cross to a distant phase themselves.
_LEAST_PROPOSALS, _LEAST_PROPOSALS_WITH_FEW_DYADS = 400, 4000
_MOST_SLOWDOWN = 30
_MOST_OTHER_PROBES = 2  # The first terms set the density.
_PROBED_REACH = 3.0  # In standard deviations.
_PROBED_SIZE, _PROBED_WORK = 40, 1e4


@attrs.frozen(eq=False)
class Pacing:
    """The log of the autocorrelation time, as the highest of some planes through a centre.

    Attributes
    ----------
    time
        The time at `center`, in sweeps.
    slopes
        A row for each plane, in the chart's coordinates.
    least, most
        Bounds on the sweeps of a run.
    """

    center: np.ndarray
    time: float
    slopes: np.ndarray
    least: float
    most: float

    @classmethod
    def at_center(cls, chart: Chart, guide: Gaussian, resources: Resources) -> Self:
        """One length for all runs."""
        network = chart.canonical.terms.network
        time = _measure(_problem_at(chart, guide.mean), 4.0, 4 * _PROBED_SIZE, resources)
        few = chart.canonical.problem.space.free_count <= FEW_DYADS
        least: float = _LEAST_PROPOSALS_WITH_FEW_DYADS if few else _LEAST_PROPOSALS
        least /= max(len(network.edges), network.n // 2, 16)
        most = _MOST_SLOWDOWN * max(least, _TIMES_PER_RUN * time)
        return cls(guide.mean, time, 0 * guide.mean[None], least, most)

    def across(self, chart: Chart, guide: Gaussian, resources: Resources) -> Self:
        """Lengths that follow the times in both tails of each coefficient that can slow chains."""
        local = chart.canonical.problem.local
        slowing = ~local.terms.independent_columns[local.columns]
        if not chart.canonical.problem.space.dyad_independent or slowing.any():
            slowing |= np.arange(len(slowing)) < _MOST_OTHER_PROBES
        offsets = _PROBED_REACH * guide.axes[np.tile(slowing, 2)]
        problems = (_problem_at(chart, guide.mean + offset) for offset in offsets)
        times = [_measure(each, self.time, _PROBED_SIZE, resources) for each in problems]
        rises = np.log(np.clip(np.divide(times, self.time), 1, None))
        slopes = np.linalg.solve(guide.covariance, offsets.T).T * rises[:, None] / _PROBED_REACH**2
        return attrs.evolve(self, center=guide.mean, slopes=np.vstack([self.slopes, slopes]))

    def sweeps(self, coordinates: np.ndarray) -> np.ndarray:
        """The length of the run for each row of coordinates."""
        times = self.time * np.exp(
            ((coordinates - self.center) @ self.slopes.T).max(axis=1).clip(0, 20)
        )
        return np.ceil(np.clip(_TIMES_PER_RUN * times, self.least, self.most)).astype(np.int64)


def _problem_at(chart: Chart, coordinates: np.ndarray) -> Problem:
    return chart.canonical.problem.at(chart.points(coordinates[None])[0][0])


def _measure(problem: Problem, guess: float, size: int, resources: Resources) -> float:
    """The autocorrelation time of the slowest statistic, from a sample of about this size."""
    explorer = Explorer(problem.space, resources, edge_ceiling(problem.space), Metropolis())
    explorer.stage, explorer.time = "Measuring the autocorrelation", guess
    # A chain that soon leaves for another phase needs no more time to show that.
    with suppress(Runaway):
        explorer.move_to(problem.local.on(problem.space))
        explorer.sample(
            max(size, explorer.affordable(_PROBED_WORK)),
            problem.local.select,
            rounds=2 + (size > _PROBED_SIZE),
        )
    return explorer.time
