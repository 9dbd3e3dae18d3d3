"""Log-likelihoods as functions of a step in the coefficients, and their maxima."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import ClassVar, Self

import attrs
import numpy as np

from ergm.numerics import expit

_MOST_STEPS = 200
_RANK_TOLERANCE = 1e-10
_LEAST_WEIGHT = 1e-30
# Rows are worked through in blocks whose temporaries stay in the processor's cache.
_BLOCK = 8192
_LEAST_SAMPLE, _ROWS_PER_SAMPLED = 400, 100
# A first guess that moves some log-odds further than this has missed an outlier.
_FURTHEST_GUESS = 40

#: A value, its gradient and the information.
type Evaluation = tuple[float, np.ndarray, np.ndarray]


@attrs.frozen(eq=False)
class Maximum:
    """Where Newton's method ended.

    Attributes
    ----------
    step
        From the coefficients at which the objective was made.
    value
        The log-likelihood there.
    covariance
        The inverse of the information, or None if the maximum is at infinity or not strict.
    heading
        The direction of the last Newton step.
    """

    step: np.ndarray
    value: float
    covariance: np.ndarray | None
    heading: np.ndarray


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


def whitening(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bases for the directions in which `points` vary and those in which they do not.

    In the first, the points have unit mean square. Working in it makes fits independent of
    the units and origins of covariates.
    """
    count, size = points.shape
    sizes = np.sqrt(np.einsum("ij,ij->j", points, points) / max(count, 1))
    sizes[sizes == 0] = 1
    if not count or not size:
        return np.empty((size, 0)), np.eye(size)
    # Stacked, the blocks' triangular factors have the singular values and axes of the whole.
    triangles = [np.linalg.qr(points[block] / sizes, mode="r") for block in _blocks(count)]
    stack = np.concatenate(triangles) / np.sqrt(count)
    _, spreads, axes = np.linalg.svd(stack, full_matrices=len(stack) < size)
    rank = int((spreads > _RANK_TOLERANCE).sum())
    axes = axes.T / sizes[:, None]
    return axes[:, :rank] / spreads[:rank], axes[:, rank:]


class Objective(ABC):
    """A log-likelihood that depends on a step only through ``points @ step``."""

    points: np.ndarray
    #: Newton's method has converged once it expects to gain less than this.
    least_gain: ClassVar[float] = 1e-9
    #: How far its value may be off.
    noise: ClassVar[float] = 0.0
    #: Whether its curvature can change by orders of magnitude, and its maximum lie far out. Steps
    #: then grow with the way already gone, and may not end on a steeper slope than they began.
    is_steep: ClassVar[bool] = False

    @abstractmethod
    def evaluate(self, points: np.ndarray, step: np.ndarray) -> Evaluation:
        """The value, gradient and information, with `points` in the basis of `step`."""

    def in_basis(self, basis: np.ndarray, points: np.ndarray) -> Callable[[np.ndarray], Evaluation]:
        """`evaluate` for steps in a basis, in which these are the `points`."""
        return partial(self.evaluate, points)

    @abstractmethod
    def rises_forever(self, heights: np.ndarray) -> bool:
        """Whether no graph seen lies further than the observed one along a direction.

        `heights` is ``points @ direction``.
        """

    @property
    def ceiling(self) -> float:
        """A value that the objective passes only if it has no maximum."""
        return math.inf

    def face(self, heights: np.ndarray) -> np.ndarray:
        """The rows that still count infinitely far along a direction that `rises_forever`."""
        return np.abs(heights) <= 1e-7 * np.abs(heights).max(initial=0)

    @property
    def size(self) -> int:
        """The number of rows that it sums over."""
        return len(self.points)

    def size_on_faces(self, signs: np.ndarray) -> int:
        """How many of those lie on the `face` of every coefficient that has a sign."""
        faces = [self.face(signs[k] * self.points[:, k]) for k in np.flatnonzero(signs)]
        return int(np.all(faces, axis=0).sum())

    def limits(self, step: np.ndarray, least_share: float = 0.0) -> np.ndarray:
        """For each coefficient, 1 or -1 if `step` all but takes it to that infinity, or else 0."""
        return np.zeros(len(step))

    def in_play(self, points: np.ndarray, step: np.ndarray) -> np.ndarray:
        """The rows of `points` that shape the objective around `step`."""
        return points

    def first_guess(self, points: np.ndarray) -> np.ndarray:
        """The step from which to climb, in the basis of `points`."""
        return np.zeros(points.shape[1])

    def maximum(self, held: np.ndarray | None = None, ridge: float = 0.0) -> Maximum:
        """The maximum with the coefficients `held` unmoved, less a penalty on long steps."""
        moving = np.ones(self.points.shape[1], bool) if held is None else ~held
        near = self.in_play(self.points, np.zeros(len(moving)))
        varying, _ = whitening(near if held is None else near[:, moving])
        basis = np.zeros((len(moving), varying.shape[1]))
        basis[moving] = varying
        # Column after column in memory, so that NumPy's inner loops are the long ones.
        points = (basis.T @ self.points.T).T
        step, evaluate = self.first_guess(points), self.in_basis(basis, points)

        def penalized(step: np.ndarray) -> Evaluation:
            value, gradient, information = evaluate(step)
            information = information + ridge * np.eye(len(step))
            return value - ridge * step @ step / 2, gradient - ridge * step, information

        value, gradient, information = penalized(step)
        strict = False
        for _ in range(_MOST_STEPS):
            curvatures, axes = np.linalg.eigh(information)
            # Unobserved dyads can make the objective convex in places.
            floor = 1e-15 * curvatures.max(initial=0) + 1e-200
            heading = axes @ (gradient @ axes / np.maximum(np.abs(curvatures), floor))
            reach = np.abs(self.in_play(points, step) @ heading).max(initial=0)
            gain = gradient @ heading
            longest = np.abs(points @ step).max(initial=20) if self.is_steep else 20
            length = min(1.0, longest / reach) if reach else 1.0
            least = value - 1e-12 * abs(value) - self.noise
            while (trial := penalized(step + length * heading))[0] < least or (
                self.is_steep and trial[1] @ heading < -gain - self.least_gain
            ):
                length /= 2
                if length * reach < 1e-14:
                    break
            step, (value, gradient, information) = step + length * heading, trial
            if value > self.ceiling:
                break
            if gain < self.least_gain:
                # Towards infinity the gains vanish, but the steps do not.
                strict = reach < 0.05 and (curvatures > floor).all()
                break
        if not strict or varying.shape[1] < moving.sum():
            return Maximum(basis @ step, value, None, basis @ heading)
        covariance = basis @ np.linalg.inv(information) @ basis.T
        return Maximum(basis @ step, value, covariance, basis @ heading)


@attrs.frozen(eq=False)
class Logistic(Objective):
    """Logistic regression: `ties` out of `totals` dyads for each row of change statistics."""

    points: np.ndarray
    log_odds: np.ndarray
    ties: np.ndarray
    totals: np.ndarray

    def evaluate(self, points: np.ndarray, step: np.ndarray) -> Evaluation:
        value, gradient, information = 0.0, np.zeros(len(step)), np.zeros((len(step),) * 2)
        for block in _blocks(len(points)):
            rows, ties, totals = points[block], self.ties[block], self.totals[block]
            log_odds = self.log_odds[block] + rows @ step
            sizes, likely = np.abs(log_odds), log_odds > 0
            small = np.exp(-sizes)
            likelier = 1 / (1 + small)
            # Counts of the less likely state, which lose no digits to cancellation.
            seen, expected = np.where(likely, totals - ties, ties), totals * small * likelier
            value -= totals @ np.log1p(small) + seen @ sizes
            gradient += np.where(likely, expected - seen, seen - expected) @ rows
            information += (rows.T * (expected * likelier)) @ rows
        return value, gradient, information

    def first_guess(self, points: np.ndarray) -> np.ndarray:
        """If rows are many, the maximum for a sample of as many ties as other dyads."""
        size, step = _LEAST_SAMPLE + len(points) // _ROWS_PER_SAMPLED, np.zeros(points.shape[1])
        if len(points) < 20 * size:
            return step
        running = np.cumsum(self.ties), np.cumsum(self.totals - self.ties)
        shares = (np.arange(size) + 0.5) / size
        rows = np.concatenate([np.searchsorted(sums, shares * sums[-1]) for sums in running])
        totals = np.repeat([sums[-1] / size for sums in running], size)
        ties = totals * np.repeat([1, 0], size)
        maximum = Logistic(points[rows], self.log_odds[rows], ties, totals).maximum()
        reach = np.abs(points @ maximum.step).max()
        return step if maximum.covariance is None or reach > _FURTHEST_GUESS else maximum.step

    def rises_forever(self, heights: np.ndarray) -> bool:
        slack = 1e-7 * np.abs(heights).max(initial=0)
        could_add, could_remove = self.ties < self.totals, self.ties > 0
        return not ((heights > slack) & could_add | (heights < -slack) & could_remove).any()

    @property
    def value(self) -> float:
        """The log-likelihood where the objective was made."""
        return self.evaluate(self.points[:, :0], np.zeros(0))[0]

    def score(self) -> np.ndarray:
        """The gradient where the objective was made."""
        return (self.ties - self.totals * expit(self.log_odds)) @ self.points

    def gains(self, step: np.ndarray) -> np.ndarray:
        """The inverse of the sum, over the observed edges, of their changes' outer products."""
        rows = self.points * np.sqrt(self.shrunk().ties)[:, None]
        basis = whitening(rows)[0]
        return basis @ basis.T / len(rows)

    def shrunk(self, share: float = 0.02) -> Self:
        """The data pulled slightly towards their mean, so that the maximum is finite."""
        density = (self.ties.sum() + 0.5) / (self.totals.sum() + 1)
        return attrs.evolve(self, ties=(1 - share) * self.ties + share * density * self.totals)


@attrs.frozen(eq=False)
class Ratio(Objective):
    """The log of (weight of the graphs that match the data) / (weight of all graphs).

    `points` holds statistics less the observed ones: first those of `count` graphs from the
    whole space, then those of graphs that match the data on all observed dyads.
    """

    points: np.ndarray
    log_weights: np.ndarray
    count: int

    @cached_property
    def ceiling(self) -> float:
        # By then the matching graphs lie far outside all others.
        whole, matching = np.split(self.log_weights, [self.count])
        return float(matching.max() - whole.min()) + math.log(len(matching)) + 40

    def weights(self, heights: np.ndarray) -> list[tuple[float, np.ndarray]]:
        """For all graphs and for the matching ones: the log total, and normalised weights."""
        result = []
        for log_weights in np.split(self.log_weights + heights, [self.count]):
            top = log_weights.max()
            weights = np.exp(log_weights - top)
            result.append((top + np.log(weights.sum()), weights / weights.sum()))
        return result

    def evaluate(self, points: np.ndarray, step: np.ndarray) -> Evaluation:
        moments = []
        for part, (total, weights) in zip(
            np.split(points, [self.count]), self.weights(points @ step)
        ):
            centered = (part - (mean := weights @ part)) * np.sqrt(weights)[:, None]
            moments.append((total, mean, centered.T @ centered))
        whole, matching = moments
        return matching[0] - whole[0], matching[1] - whole[1], whole[2] - matching[2]

    def in_play(self, points: np.ndarray, step: np.ndarray) -> np.ndarray:
        # The weightless complement of a sparse graph is so far out that it would swamp the rest.
        weights = np.concatenate([weights for _, weights in self.weights(points @ step)])
        return points[weights > _LEAST_WEIGHT]

    def face(self, heights: np.ndarray) -> np.ndarray:
        return heights >= heights.max() - 1e-7 * np.abs(heights).max()

    def limits(self, step: np.ndarray, least_share: float = 0.0) -> np.ndarray:
        """Those with all the weight on their extreme after the step, and `least_share` before."""
        before, after = ([w for _, w in self.weights(self.points @ x)] for x in (0 * step, step))
        limits = np.zeros(len(step))
        for index in np.flatnonzero(np.ptp(self.points, axis=0)):
            for sign in -1, 1:
                faces = np.split(self.face(sign * self.points[:, index]), [self.count])
                shares = [weights[face].sum() for weights, face in zip(before + after, faces * 2)]
                if min(shares[:2]) > least_share and min(shares[2:]) > 1 - 1e-6:
                    limits[index] = sign
        return limits

    def rises_forever(self, heights: np.ndarray) -> bool:
        slack = 1e-7 * np.abs(heights).max()
        return bool(heights[self.count :].min() >= heights[: self.count].max() - slack)
