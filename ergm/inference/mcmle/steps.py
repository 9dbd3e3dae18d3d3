"""Proposing a step of the coefficients, and taking one back.

Far from the estimate, a step is Newton's, limited in how far it moves any dyad's log-odds. Close
to it, the step maximises the likelihood of the reweighted sample.
"""

import math
from functools import cache

import attrs
import numpy as np

from ergm.inference.mcmle.point import Point
from ergm.inference.problem import Problem
from ergm.models.objective import whitening

_LONGEST_STEP = 2.0  # In log-odds of a dyad.
_NEAR = 2.0  # In standard deviations of the statistics.


@attrs.define
class Steps:
    """Steps within a trust region. `gauges` are rows of change statistics that measure them."""

    gauges: np.ndarray
    longest: float = _LONGEST_STEP
    #: Whether to go only as far as the sample reaches, as near a second phase.
    careful: bool = False

    def length(self, problem: Problem, step: np.ndarray) -> float:
        """The most that `step` moves a dyad's log-odds."""
        return float(np.abs(problem.model.select(self.gauges) @ step).max(initial=0))

    def propose(self, point: Point) -> Problem:
        """The coefficients to try after `point`."""
        problem, step = point.problem, self._direction(point)
        step = step * min(1.0, self.longest / max(self.length(problem, step), 1e-300))
        self.longest = min(_LONGEST_STEP, 1.5 * self.longest)
        return problem.moved(step)

    def _direction(self, point: Point) -> np.ndarray:
        problem, limited = point.problem, point.limits != 0
        plain = cache(lambda: self._newton(point, limited | problem.decay_flags))
        if problem.free_decays and _shifts_a_weight(point, plain()):
            return plain()
        if point.reaches_maximum(0.3):
            return point.step
        if self.careful and not point.held.any():
            return point.step_within(0.3)
        # Far from the data, the slope in a decay misleads. So the other terms go first.
        if plain() @ point.gradient >= _NEAR**2:
            return plain()
        return self._newton(point, limited | problem.blocked(self._newton(point, limited)))

    def retreat(self, problem: Problem, towards: Problem, share: float, narrow: bool) -> Problem:
        """Keep only a `share` of the way from `towards`. `narrow` shortens later steps too."""
        step = share * (problem.values[problem.free] - towards.values[problem.free])
        if narrow:
            self.longest = min(self.longest, max(self.length(problem, step), 0.01))
        return problem.at(towards.values[problem.free] + step)

    def _newton(self, point: Point, held: np.ndarray) -> np.ndarray:
        """The step that would match the means if the statistics were normal.

        Adding some of the observed network's changes to the sample's spread damps the step
        until it is short enough, most of all for statistics that the sample seldom saw move.
        """
        points = point.objective.points[: point.objective.count, ~held]
        changes = point.problem.model.select(self.gauges)[:, ~held]
        spread, gauge = _square_root(points - points.mean(axis=0)), _square_root(changes)
        # In this basis both are diagonal, and they add up to one.
        rows = np.concatenate([spread, gauge])
        basis = whitening(rows)[0] / math.sqrt(len(rows))
        shares, axes = np.linalg.eigh((gauge @ basis).T @ (gauge @ basis))
        step, basis, shares = np.zeros(len(held)), basis @ axes, shares.clip(0, 1)
        pulls = point.gradient[~held] @ basis
        for damping in np.geomspace(0.03, 3e4, 40):
            step[~held] = basis @ (pulls / (1 - shares + damping**2 * shares))
            if self.length(point.problem, step) <= self.longest:
                break
        return step


def _shifts_a_weight(point: Point, step: np.ndarray) -> bool:
    """Whether a curved term's weight may have the wrong sign, so that its decay must wait."""
    problem = point.problem
    large = np.abs(step) > 0.5 * np.abs(problem.values[problem.free])
    return bool(step @ point.gradient > 1 and large[np.roll(problem.decay_flags, -1)].any())


def overshoot(good: Point, point: Point) -> float | None:
    """If the likelihood fell from `good` to `point`, the share of the step to keep."""
    free = point.problem.free
    step = point.problem.values[free] - good.problem.values[free]
    before, after = step @ good.gradient, step @ point.gradient
    noise = math.sqrt(max(step @ good.derivatives[1] @ step, 0))
    if before + after > -max(1.0, noise):
        return None
    return float(np.clip(before / (before - after), 0.3, 0.6))


def is_astray(point: Point) -> bool:
    """Whether the graphs are nowhere near the size of those that match the data."""
    simulated, observed = point.whole.edge_counts[:, :, 0].mean(), point.matching.edge_counts
    most = observed.max() + (network := point.problem.space.network).most_ties - len(network.edges)
    return not observed.min() / 2 - 5 < simulated < 2 * most + 5


def _square_root(rows: np.ndarray) -> np.ndarray:
    """A few rows whose sum of outer products is the mean of those of `rows`."""
    return np.asarray(np.linalg.qr(rows, mode="r")) / math.sqrt(max(len(rows), 1))
