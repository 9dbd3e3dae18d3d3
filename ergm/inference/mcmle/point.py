"""What samples at some coefficients say about the likelihood nearby."""

from functools import cached_property

import attrs
import numpy as np

from ergm.diagnostics.degeneracy import second_mode
from ergm.inference.exact.extremes import is_natural_limit
from ergm.inference.problem import Estimate, Problem
from ergm.models.objective import Maximum, Ratio
from ergm.samplers.running.control_variates import controlled_mean, error_of_mean
from ergm.samplers.running.persistent import Sample

# A sample speaks for an infinite coefficient once this share of it is at the statistic's extreme.
_SHARE_AT_EXTREME = 0.5


@attrs.frozen(eq=False, slots=False)
class Point:
    """Coefficients, with a sample of all graphs and one of those that match the data."""

    problem: Problem
    whole: Sample
    matching: Sample

    @cached_property
    def objective(self) -> Ratio:
        """The log-likelihood by reweighting."""
        model, samples = self.problem.model, (self.whole, self.matching)
        parts = [sample.statistics.reshape(-1, len(model.terms)) for sample in samples]
        weights = np.concatenate([sample.log_weights.ravel() for sample in samples])
        points = np.concatenate(parts) - parts[1][0]
        # Running sums leave rounding where a statistic is in truth unchanged.
        sizes = np.abs(parts[1][0]).clip(1e-2 * np.ptp(self.whole.trace, (0, 1)))
        points[np.abs(points) < 1e-10 * sizes] = 0
        return Ratio(model.select(points), weights, len(parts[0]))

    @cached_property
    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the information here."""
        points = self.objective.points
        return self.objective.evaluate(points, np.zeros(points.shape[1]))[1:]

    @property
    def gradient(self) -> np.ndarray:
        """The mean statistics of the matching graphs less those of all."""
        return self.derivatives[0]

    @property
    def misses(self) -> np.ndarray:
        """How many standard deviations the simulated mean of each statistic is from the data."""
        spreads = self.objective.points[: self.objective.count].std(axis=0)
        return np.abs(self.gradient) / np.maximum(spreads, np.abs(self.gradient) / 1e3 + 1e-300)

    @cached_property
    def limits(self) -> np.ndarray:
        """1 or -1 for each free coefficient that the samples would take to that infinity."""
        problem, points = self.problem, self.objective.points
        complete, signs = problem.observation.gives_statistics, np.zeros(points.shape[1])
        if self._unheld.covariance is not None or (complete and problem.space.dyad_independent):
            return signs
        signs = self.objective.limits(self._unheld.step, _SHARE_AT_EXTREME)
        values = problem.model.select(np.median(self.matching.trace, axis=(0, 1))).round(9)
        if not complete:
            sides = np.where(values == 0, -1, np.sign(problem.values[problem.free]))
            signs = np.where(points.any(axis=0), signs, sides)
        # A sample can miss larger values, so it counts only where an end is to be expected.
        cases = zip(values, signs, problem.model.columns)
        expected = [
            bool(sign) and is_natural_limit(x, sign, problem.model, k) for x, sign, k in cases
        ]
        return signs * (expected | problem.model.independent) * ~problem.decay_flags

    @cached_property
    def held(self) -> np.ndarray:
        """The free coefficients that are bound for infinity or stopped by a bound."""
        limited, decays = self.limits != 0, self.problem.decay_flags
        return limited | decays & np.roll(limited, 1) | self.problem.blocked(self._unheld.step)

    @cached_property
    def maximum(self) -> Maximum:
        """The maximum of the `objective` in the coefficients that are not `held`."""
        return self.objective.maximum(self.held) if self.held.any() else self._unheld

    @cached_property
    def _unheld(self) -> Maximum:
        return self.objective.maximum()

    def weights(self, step: np.ndarray) -> list[np.ndarray]:
        """For each sample, its weights after `step`, which average 1 over draws."""
        totals = self.objective.weights(self.objective.points @ step)
        shapes = self.whole.log_weights.shape, self.matching.log_weights.shape
        return [w.reshape(shape) * shape[0] * shape[1] for (_, w), shape in zip(totals, shapes)]

    def overlap(self, step: np.ndarray) -> float:
        """The share of the samples that stays in effect after `step`."""
        return min(1 / np.mean(weights.sum(axis=2) ** 2) for weights in self.weights(step))

    def reaches_maximum(self, overlap: float) -> bool:
        """Whether there is a `maximum`, at which the samples keep this `overlap`."""
        return self.maximum.covariance is not None and self.overlap(self.maximum.step) >= overlap

    def step_within(self, overlap: float) -> np.ndarray:
        """The step towards the maximum, held back so that the samples keep this `overlap`."""
        maximum = self.maximum
        for ridge in np.geomspace(1e-8, 1e8, 55):
            if maximum.covariance is not None and self.overlap(maximum.step) >= overlap:
                break
            maximum = self.objective.maximum(ridge=ridge)
        return maximum.step

    @cached_property
    def correction(self) -> np.ndarray:
        """The matrix that turns the step to the `maximum` into Newton's, where decays are free.

        The objective is linear in a decay. The likelihood can be several times flatter.
        """
        whole, matching = (
            np.einsum("cdv,cdvk->k", weights, sample.statistics) / weights.sum()
            for sample, weights in zip((self.whole, self.matching), self.weights(self.maximum.step))
        )
        shortfall = self.maximum.covariance @ self.problem.bending(matching - whole)
        largest = np.linalg.eigvals(shortfall).real.max(initial=0)
        return np.linalg.inv(np.eye(len(shortfall)) - shortfall * min(1, 0.8 / max(largest, 1e-9)))

    @property
    def step(self) -> np.ndarray:
        """The step to the estimate, if the samples reach it."""
        return self.correction @ self.maximum.step

    @cached_property
    def _influences(self) -> list[np.ndarray]:
        """For each sample, how each draw pulls each coefficient at the `maximum`."""
        response, influences = (self.correction @ self.maximum.covariance).T, []
        for sample, weights in zip((self.whole, self.matching), self.weights(self.maximum.step)):
            points = self.problem.model.select(sample.statistics)
            mean = np.einsum("cdv,cdvk->k", weights, points) / weights.sum()
            influences.append(np.einsum("cdv,cdvk->cdk", weights, points - mean) @ response)
        return influences

    @cached_property
    def _noise(self) -> tuple[np.ndarray, np.ndarray]:
        """How far control variates show the `step` to be off, and the error that remains."""
        controls = self.whole.controls, self.matching.controls
        whole, matching = map(controlled_mean, self._influences, controls)
        return whole[0] - matching[0], np.hypot(whole[1], matching[1])

    @property
    def variance_errors(self) -> np.ndarray:
        """The Monte Carlo error of each coefficient's variance.

        With unobserved dyads it can be large, as the information is a difference.
        """
        weights = (
            each.sum(axis=2)[..., None].clip(1e-300) for each in self.weights(self.maximum.step)
        )
        squares = (influence**2 / weight for influence, weight in zip(self._influences, weights))
        return np.hypot(*map(error_of_mean, squares))

    @property
    def errors(self) -> np.ndarray:
        """The Monte Carlo error of each coefficient of the `estimate`."""
        return self._noise[1]

    def estimate(self, autocorrelation_time: float) -> Estimate:
        """The estimate at the `maximum`, still without its log-likelihood."""
        assert self.maximum.covariance is not None
        problem, kept = self.problem.moved(self.step - self._noise[0]), ~self.held
        problem = problem.holding(self.held)
        weights = self.weights(self.maximum.step)[0]
        return Estimate(
            problem,
            "Monte Carlo maximum likelihood",
            self.maximum.covariance[np.ix_(kept, kept)],
            monte_carlo_errors=self.errors[kept],
            trace=self.whole.trace[:, :, : len(problem.specification.terms)],
            autocorrelation_time=autocorrelation_time,
            degeneracy=second_mode(problem.model, self.whole.edge_counts, weights),
        )
