"""The result of a Bayesian fit."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

import attrs
import numpy as np
lazy import pandas as pd

from ergm.errors import InputError, whole_number
from ergm.inference.bayes.prior import Gaussian
from ergm.inference.problem import Problem
from ergm.inference.results.fit import Fit
from ergm.inference.results.records import save_estimate
from ergm.inference.results.summary import Summary
from ergm.inference.results.wald import tail_of
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph
from ergm.reporting.arviz import to_inference_data
from ergm.runtime.files import as_path
from ergm.samplers.base import Chain, Sampler, Starter
from ergm.samplers.convergence import effective_size
from ergm.samplers.draws import Draws
from ergm.samplers.running.burn_in import Mixing
from ergm.samplers.sample import sample
from ergm.samplers.toggling.metropolis import Metropolis
from ergm.samplers.toggling.short_runs import ShortRuns

METHOD = "Bayesian inference with the exchange algorithm"


def effective_draws(trace: np.ndarray, batch: int) -> np.ndarray:
    """The effective size of draws that come in batches.

    Within a batch all draws are correlated, each pair too weakly for the usual estimate to see.
    """
    chains, length, size = trace.shape
    usual, count = effective_size(trace), length // batch
    if batch == 1 or count < 4:
        return usual
    means = trace[:, : count * batch].reshape(chains, count, batch, size).mean(axis=2)
    gain = trace.var(axis=(0, 1)) / means.var(axis=(0, 1), ddof=1).clip(1e-300)
    return np.minimum(usual, effective_size(means) * gain).clip(1)


@attrs.frozen(eq=False, slots=False, repr=False)
class PosteriorSummary(Summary):
    """The posterior of each coefficient. `Posterior.summary` returns one."""

    @cached_property
    def _table(self) -> pd.DataFrame:
        """For each coefficient: `mean`, `sd`, `monte_carlo_error`, `lower`, `median`, `upper`."""
        fit, tail = cast(Posterior, self.fit), tail_of(self.style.level or 0.95)
        table = fit.quantiles([tail, 0.5, 1 - tail]).set_axis(["lower", "median", "upper"], axis=1)
        errors = np.where(fit.estimate.problem.free, fit.monte_carlo_errors, math.nan)
        spread = {"sd": fit.standard_errors.to_numpy(), "monte_carlo_error": errors}
        columns = {name: column.to_numpy() for name, column in table.items()}
        return fit.coefficients.to_frame("mean").assign(**spread, **columns)

    def _chains(self) -> list[Any]:
        chains, length, _ = cast(Posterior, self.fit)._trace.shape
        return [("Draws", f"{chains * length:,} from {chains} chains"), *super()._chains()]


@attrs.frozen(eq=False, slots=False, repr=False)
class Posterior(Fit):
    """Draws of the coefficients given the network. ``ergm.fit(method="bayes")`` returns one.

    As a `Fit`, its `coefficients` are posterior means, its `standard_errors` posterior standard
    deviations, and its `model` the one at the means. `simulate` and `gof` are predictive: each
    graph comes from another draw of the coefficients.

    Attributes
    ----------
    prior
        The `mean` and `covariance` of the prior, over the coefficients other than offsets.
    """

    prior: Gaussian

    _summary_type = PosteriorSummary

    @property
    def draws(self) -> pd.DataFrame:
        """A row for each draw, indexed by chain and draw, and a column for each coefficient."""
        chains, length, size = self._trace.shape
        index = pd.MultiIndex.from_product([range(chains), range(length)], names=["chain", "draw"])
        return pd.DataFrame(self._trace.reshape(-1, size), index, self.traced_names, copy=True)

    @property
    def traced_names(self) -> tuple[str, ...]:
        return tuple(self.estimate.problem.free_names)

    @property
    def ess(self) -> pd.Series:
        """The effective number of draws of each coefficient."""
        estimate = self.estimate
        return self._diagnostic(lambda _: np.diag(estimate.covariance) / self._errors**2)

    def quantiles(self, shares: Any = (0.025, 0.5, 0.975)) -> pd.DataFrame:
        """A row for each coefficient, and a column for each of these quantiles."""
        shares = np.array(shares, float, ndmin=1)
        if not ((shares >= 0) & (shares <= 1)).all():
            raise InputError(f"Quantiles lie between 0 and 1, unlike {shares.tolist()}.")
        table = np.full((len(self.specification.names), len(shares)), np.nan)
        table[self.estimate.problem.free] = np.quantile(self._trace, shares, axis=(0, 1)).T
        return pd.DataFrame(table, self.specification.names, shares)

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """The `lower` and `upper` ends of each equal-tailed credible interval."""
        tail = tail_of(level)
        return self.quantiles([tail, 1 - tail]).set_axis(["lower", "upper"], axis=1)

    def _simulate(self, draws: int, options: dict[str, Any]) -> Draws:
        if tuning := sorted({"sampler", "burn_in", "thin", "initial"} & options.keys()):
            raise InputError(
                f"Predictive draws take no {tuning[0]}. For draws at the posterior means, "
                "use simulate_at_estimate."
            )
        problem, points = self.estimate.problem, self._trace.reshape(-1, self._trace.shape[-1])
        if (time := self.estimate.autocorrelation_time) is None:
            # On another network, runs must last as long as a chain takes to settle there.
            running = {k: options[k] for k in ("rng", "workers", "progress") if k in options}
            pilot = sample(self.data_model, 2, keep="statistics", **running)
            time = max(pilot.thin, pilot.burn_in / 5)
            points = points + problem.values[problem.free] - points.mean(axis=0)
        sampler = Predictive(problem, points, 5 * Mixing(0, time).thin + 20)
        return sample(self.data_model, whole_number(draws, "draws", 1), sampler=sampler, **options)

    def save(self, path: str | Path) -> None:
        prior = {"prior_mean": self.prior.mean, "prior_covariance": self.prior.covariance}
        save_estimate(as_path(path), self.estimate, **prior)

    def to_arviz(self) -> Any:
        """The draws for ArviZ, as the variable `coefficients`."""
        names = {"coefficient": list(self.traced_names)}
        return to_inference_data({"coefficients": self._trace}, names, {"coefficients": [*names]})

    @property
    def _trace(self) -> np.ndarray:
        assert self.estimate.trace is not None
        return self.estimate.trace

    @property
    def _errors(self) -> np.ndarray:
        assert self.estimate.monte_carlo_errors is not None
        return self.estimate.monte_carlo_errors

    @property
    def _inflation(self) -> np.ndarray:
        return np.ones(len(self._errors))


@attrs.frozen(eq=False, repr=False)
class Predictive(Sampler):
    """Each graph comes from a run of `sweeps` from the observed one, under one of `points`."""

    exact = takes_values = True

    problem: Problem = attrs.field(repr=False)
    points: np.ndarray
    sweeps: int

    def __repr__(self) -> str:
        return "the posterior predictive law"

    def prepare(self, model: ERGM) -> Starter:
        typical = self.problem.canonical_model(self.points.mean(axis=0))
        start = ShortRuns.prepare(
            typical, Metropolis(scan=False), self.problem.observation.matching
        )
        return partial(_PredictiveChain, model, self, start)


class _PredictiveChain(Chain):
    def __init__(
        self,
        model: ERGM,
        predictive: Predictive,
        start: Callable[..., ShortRuns],
        initial: CompactGraph,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(model)
        self._predictive, self._rng = predictive, rng
        self._graphs = start(initial, rng)
        self._graphs.chain.tune()

    @property
    def sweep_cost(self) -> float:
        return self._predictive.sweeps * self._graphs.chain.sweep_cost

    def sweep(self) -> None:
        predictive = self._predictive
        point = predictive.points[self._rng.integers(len(predictive.points), size=1)]
        self._graphs.make(predictive.problem.canonical(point), np.array([predictive.sweeps]))

    def edges(self) -> np.ndarray:
        return self._graphs.chain.edges()

    def values_of(self, edges: np.ndarray) -> np.ndarray | None:
        return self._graphs.chain.values_of(edges)

    def state(self) -> dict[str, Any]:
        return self._graphs.state()

    def restore(self, state: dict[str, Any]) -> None:
        self._graphs.restore(state)
