"""The result of fitting."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Self
lazy from concurrent.futures import Executor
lazy from pathlib import Path

import attrs
import numpy as np
lazy import pandas as pd

from ergm.diagnostics.degeneracy import FEW_DYADS
from ergm.diagnostics.gof import GoodnessOfFit
from ergm.errors import InputError, finite_number, whole_number
from ergm.inference.likelihood import log_likelihood_of
from ergm.inference.problem import Deferred, Estimate
from ergm.inference.results import prediction, wald
from ergm.inference.results.assessment import assess
from ergm.inference.results.baselines import unmodelled_layers
from ergm.inference.results.records import save_estimate
from ergm.inference.results.summary import Summary
from ergm.inference.results.table_style import TableStyle
from ergm.inference.results.transfer import carried, predicted_network, with_mean_degree
from ergm.models.base import ERGM
from ergm.models.specification import Specification
from ergm.models.temporal import model_at
from ergm.models.two_star.model import as_two_star
from ergm.network.network import Network
from ergm.numerics import LogValue
from ergm.runtime.files import as_path
from ergm.runtime.resources import Resources
from ergm.runtime.streams import Seed, seed_from
from ergm.samplers.convergence import effective_size, r_hat
from ergm.samplers.draws import Draws
from ergm.samplers.running.burn_in import Mixing
from ergm.samplers.sample import sample
from ergm.samplers.toggling.metropolis import Metropolis
from ergm.statistics.taper import taper_of

_MOST_REFINEMENT = 100


@attrs.frozen(eq=False, slots=False, repr=False)
class Fit:
    """Estimated coefficients, and what follows from them. `ergm.fit` returns one.

    Offsets and infinite coefficients have NaN for their standard errors. A coefficient that is not
    estimable is NaN itself, and 0 in `model`.
    """

    estimate: Estimate

    _summary_type: ClassVar[type[Summary]] = Summary

    def __repr__(self) -> str:
        pairs = self.coefficients.items()
        return f"<Fit by {self.method}: {', '.join(f'{n}={v:.4g}' for n, v in pairs)}>"

    @property
    def specification(self) -> Specification:
        """The network, statistics and constraints."""
        return self.estimate.problem.specification

    @property
    def network(self) -> Network:
        """The observed network."""
        return self.specification.network

    @property
    def method(self) -> str:
        """How the coefficients were estimated, in words."""
        return self.estimate.method

    @cached_property
    def model(self) -> ERGM:
        """The model at the estimate; a `TwoStarModel` where it is one.

        For a series it is a `TemporalModel` of the wave after the last.
        """
        return carried(self, predicted_network(self)).data_model

    @cached_property
    def data_model(self) -> ERGM:
        """The model of the data. For a series it covers all the transitions; else it is `model`."""
        model = model_at(self.specification, self.estimate.problem.values)
        two_star = as_two_star(model)
        return two_star if two_star and two_star.terms.names == model.terms.names else model

    @property
    def coefficients(self) -> pd.Series:
        """The estimates by name."""
        values = self.estimate.problem.values.copy()
        values[list(self.estimate.problem.uninformed)] = np.nan
        return self._series(values)

    @property
    def targets(self) -> pd.Series:
        """The statistics that the fit matches: the network's own, the given ones or a survey's."""
        model, observation = self.data_model, self.estimate.problem.observation
        if observation.is_graph:
            return pd.Series(model.terms.observed, model.terms.names, copy=True)
        return pd.Series(observation.named_targets(model))

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance of the estimates, Monte Carlo error included."""
        return pd.DataFrame(self._covariance, self.specification.names, self.specification.names)

    @property
    def standard_errors(self) -> pd.Series:
        """The standard errors by name."""
        return self._series(np.sqrt(np.diag(self._covariance)))

    @property
    def monte_carlo_errors(self) -> pd.Series:
        """How much each estimate would vary from seed to seed; zero if it is exact."""
        errors = np.zeros(len(self.specification.names))
        if self.estimate.monte_carlo_errors is not None:
            errors[self.estimate.problem.free] = self.estimate.monte_carlo_errors
        return self._series(errors)

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood of the observed dyads; see `relative_likelihood`.

        For a large network it is computed on first use, by `compute_log_likelihood`.
        """
        return self.compute_log_likelihood().value

    @property
    def log_likelihood_se(self) -> float:
        """The Monte Carlo standard error of the log-likelihood; zero if it is exact."""
        return self.compute_log_likelihood().se

    @property
    def relative_likelihood(self) -> bool:
        """Whether constraints make the log-likelihood relative to that of the uniform law."""
        return not self.specification.space.dyad_independent

    @property
    def degrees_of_freedom(self) -> int:
        """The number of coefficients that are estimable and not offsets."""
        return int((~self.estimate.problem.offsets).sum()) - len(self.estimate.problem.uninformed)

    @cached_property
    def observations(self) -> int:
        """The number of dyads that are observed and free."""
        return self.estimate.problem.observation.observed.free_count

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.degrees_of_freedom - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, counting dyads as observations."""
        return math.log(self.observations) * self.degrees_of_freedom - 2 * self.log_likelihood

    @property
    def taper(self) -> float | None:
        """The r of a tapered fit. It is less than was asked for if that left two phases."""
        taper = taper_of(self.specification.statistics)
        return taper.r if taper else None

    @property
    def degeneracy(self) -> str | None:
        """If the fitted model also makes graphs quite unlike the data, a description of them."""
        return self.estimate.degeneracy

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the coefficients should know."""
        notes = {
            self.degeneracy: self.degeneracy,
            "The standard errors are naive: they treat dyads as independent, and are usually too "
            "small. Pass sandwich=True, or use method='mle'.": self.estimate.naive,
            "Edge weights were ignored: ties are binary.": self.network.weighted,
            "The log-likelihood, AIC and BIC are relative to the uniform law under the same "
            "constraints.": self.relative_likelihood and self.estimate.log_likelihood,
        }
        past = self.network.past
        return (
            *self.network.notes,
            *unmodelled_layers(self.specification),
            *(past.notes if past else ()),
            *self.estimate.problem.notes,
            *(n for n, applies in notes.items() if n and applies),
        )

    @property
    def history(self) -> pd.DataFrame:
        """A row for each round of the Monte Carlo search; none if the fit needed no search.

        It holds the `action` taken, the `distance` from the data in standard deviations of the
        furthest statistic, the `autocorrelation_time` in sweeps, and the coefficients.
        """
        return self.estimate.problem.log.table(self.specification.names)

    @property
    def traced_names(self) -> tuple[str, ...]:
        """What the fit's chains recorded, and `ess` and `r_hat` are about."""
        return self.data_model.terms.names

    @property
    def ess(self) -> pd.Series:
        """The effective size of the last Monte Carlo sample, for each statistic."""
        return self._diagnostic(effective_size)

    @property
    def r_hat(self) -> pd.Series:
        """The split R-hat of the last Monte Carlo sample, for each statistic."""
        return self._diagnostic(r_hat)

    def compute_log_likelihood(
        self,
        *,
        se: float | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        checkpoint: str | Path | None = None,
        progress: bool = True,
    ) -> LogValue:
        """The log-likelihood's `value` and `se`, computed now if the fit left it for later.

        With `se`, it is refined until its standard error is at most that; half the error takes four
        times as long. The other options are those of `ergm.sample`. The seed follows from the fit,
        and the result is kept.
        """
        likelihood = self.estimate.log_likelihood
        if likelihood is None:
            is_graph = self.estimate.problem.observation.is_graph
            way_out = "Use method='mle'." if is_graph else "Judge it by its standard errors."
            raise InputError(f"A fit by {self.method} has no log-likelihood, AIC or BIC. {way_out}")
        if se is not None and not finite_number(se, "se") > 0:
            raise InputError(f"se must be a positive number, such as 0.1, not {se!r}.")
        known, wanted = self.estimate.known_likelihood, se or math.inf
        if known is not None and known.se <= wanted:
            return known
        if known is not None and known.se > _MOST_REFINEMENT * wanted:
            raise InputError(
                f"An error of {se:g} would take {(known.se / wanted) ** 2:,.0f} times the work of "
                f"the present {known.se:.2g}. Ask for at least {known.se / _MOST_REFINEMENT:.2g}."
            )
        seed = (
            likelihood.seed
            if isinstance(likelihood, Deferred)
            else seed_from(attrs.astuple(likelihood))
        )
        # What is known already counts towards the aim.
        rest = se and (se**-2 - (known.se**-2 if known else 0)) ** -0.5
        with Resources.open(seed, workers, progress, executor, checkpoint) as resources:
            found = log_likelihood_of(self.estimate, resources, rest)
        self.estimate.log_likelihood = found = found.pooled_with(known) if known else found
        return found

    def simulate(
        self, draws: int = 1, *, network: Any = None, keep_mean_degree: bool = False, **options: Any
    ) -> Draws:
        """Nearly independent graphs from `model`. It takes `ergm.sample`'s options.

        Parameters
        ----------
        network
            Another network, or a list of them, on whose nodes and attributes to draw. For a model
            over time, it is the wave before, or a series all of whose transitions to draw.
        keep_mean_degree
            Shift the coefficient of `edges` so that those draws have the fitted network's mean
            degree. Otherwise a larger network gets about its density, and so more ties a node.
        """
        return self._on(network, keep_mean_degree, options)._simulate(draws, options)

    def simulate_at_estimate(
        self, draws: int = 1, *, network: Any = None, keep_mean_degree: bool = False, **options: Any
    ) -> Draws:
        """Graphs from `model`. Only for a `Posterior` does this differ from `simulate`."""
        return Fit._simulate(self._on(network, keep_mean_degree, options), draws, options)

    def _on(self, network: Any, keep_mean_degree: bool, options: dict[str, Any]) -> Self:
        if not keep_mean_degree:
            return carried(self, predicted_network(self) if network is None else network)
        if network is None:
            raise InputError("keep_mean_degree is for draws on another network. Pass network=.")
        running = options.get("workers"), options.get("progress", True)
        with Resources.open(options.get("rng"), *running) as resources:
            return with_mean_degree(carried(self, network), self, resources)

    def _simulate(self, draws: int, options: dict[str, Any]) -> Draws:
        time, tuning = self.estimate.autocorrelation_time, {"sampler", "burn_in", "thin", "initial"}
        measured = as_two_star(self.data_model) is None and not self.data_model.space.needs_trails
        # Among few graphs, a search may end before its chains have passed between phases.
        measured &= self.data_model.space.free_count > FEW_DYADS
        if time is not None and measured and not tuning & options.keys():
            # The fit has measured the chains, and checked that no other phase has weight.
            thin = Mixing(0, time).thin
            options |= {"burn_in": 5 * thin + 20, "initial": self.network, "sampler": Metropolis()}
            options["thin"] = thin if self.data_model.is_connected else None
        return sample(self.data_model, draws, **options)

    def summary(
        self,
        digits: int | None = None,
        labels: Mapping[str, str] | None = None,
        level: float | None = None,
    ) -> Summary:
        """The coefficients with their tests, for the screen or for a paper; see its `table`.

        Parameters
        ----------
        digits
            Decimal places. By default, a number has four significant digits.
        labels
            What to call some coefficients, by their names.
        level
            Such as 0.95, to add intervals.
        """
        return self._summary_type(self, TableStyle(digits, labels, level))

    def save(self, path: str | Path) -> None:
        """Write the fit, with its network, to one file that `ergm.load` reads."""
        save_estimate(as_path(path), self.estimate)

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """The `lower` and `upper` ends of a Wald interval for each coefficient."""
        return wald.intervals(self, level)

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """How one more unit of each statistic multiplies a tie's odds, with an interval."""
        return wald.as_odds_ratios(self, self.conf_int(level))

    def tie_probabilities(
        self,
        pairs: Any = None,
        *,
        network: Any = None,
        conditional: bool = True,
        draws: int = 200,
        workers: int | None = None,
        progress: bool = True,
        rng: Seed = None,
    ) -> pd.DataFrame:
        """The probability of a tie in each dyad. A fixed dyad has that of its observed state.

        Parameters
        ----------
        pairs
            Pairs of node labels, or "missing" for the unobserved dyads. By default, all dyads.
            With layers, ``(layer, u, v)`` is a dyad in one of them.
        network
            Another network, whose dyads, ties and attributes to use instead. For a model over
            time, the probabilities are for the wave after it, by default after the last; pass the
            series for those of its own waves.
        conditional
            Whether the other observed dyads are given. If not, the probability is that of a tie
            in a new draw from the model, as it always is where no ties are observed.
        draws
            The number of graphs to average over, where dyads depend on others that are not
            given: simulated graphs, or imputations of the unobserved dyads.
        workers, progress, rng
            As for `ergm.sample`.

        Returns
        -------
        pandas.DataFrame
            Indexed by the two labels, with the `probability`, its `monte_carlo_error` if graphs
            were drawn, and the `observed` state: 1, 0 or NaN. For a next wave, that is `previous`.

        Examples
        --------
        >>> import ergm, networkx as nx
        >>> fit = ergm.fit(nx.karate_club_graph(), "edges + nodematch('club')")
        >>> fit.tie_probabilities([(0, 1), (0, 33)]).probability.round(3).tolist()
        [0.246, 0.038]
        """
        draws = whole_number(draws, "draws", 2)
        with Resources.open(rng, workers, progress) as resources:
            return prediction.predicted(
                self._on(network, False, {}), "probability", pairs, conditional, draws, resources
            )

    def expected_values(
        self,
        pairs: Any = None,
        *,
        network: Any = None,
        conditional: bool = True,
        draws: int = 200,
        workers: int | None = None,
        progress: bool = True,
        rng: Seed = None,
    ) -> pd.DataFrame:
        """The mean value of each dyad, in the column `expected_value`, beside the `observed` one.

        It takes the options of `tie_probabilities`, whose result it equals for binary ties.

        Examples
        --------
        >>> import ergm, networkx as nx
        >>> fit = ergm.fit(nx.karate_club_graph(), "sum + nodematch('club')", reference="Poisson")
        >>> fit.expected_values([(0, 1), (0, 33)]).expected_value.round(3).tolist()
        [0.757, 0.087]
        """
        draws = whole_number(draws, "draws", 2)
        with Resources.open(rng, workers, progress) as resources:
            return prediction.predicted(
                self._on(network, False, {}), "expected_value", pairs, conditional, draws, resources
            )

    def marginal_effects(
        self,
        *,
        draws: int = 50,
        workers: int | None = None,
        progress: bool = True,
        rng: Seed = None,
    ) -> pd.DataFrame:
        """How fast a tie's conditional probability rises with each change statistic.

        The `effect` is the coefficient times the mean of p (1 - p) over the observed, free
        dyads. Its standard error is by the delta method, with the change statistics held fixed.
        Over 200 million dyads, or 20 million that nearly all differ, the mean is estimated from
        every tie and a weighted sample of the others, unless the fit itself is exact.

        Parameters
        ----------
        draws
            The number of imputations to average over, if dyads depend on unobserved ones.
        workers, progress, rng
            As for `ergm.sample`.
        """
        draws = whole_number(draws, "draws", 2)
        with Resources.open(rng, workers, progress) as resources:
            return prediction.marginal_effects(self, draws, resources)

    def gof(
        self,
        features: Any = None,
        *,
        network: Any = None,
        draws: int = 100,
        workers: int | None = None,
        executor: Executor | None = None,
        checkpoint: str | Path | None = None,
        progress: bool = True,
        rng: Seed = None,
        **sampling: Any,
    ) -> GoodnessOfFit:
        """Compare the observed network with graphs drawn from the fitted model.

        Parameters
        ----------
        features
            A name such as "degree" or "distance", a formula, a statistic, or a function that
            takes a NetworkX graph and returns a number, a sequence or a mapping; or a list of
            those, or a dict that names them. By default: degrees, shared partners, distances,
            the triad census and the model's statistics. For valued ties: "values", "strength",
            degrees and the model's statistics.
        network
            Another network, to check how well the model predicts it.
        draws
            The number of simulated graphs, and of imputations if dyads are unobserved.
        workers, executor, checkpoint, progress, rng, **sampling
            As for `ergm.sample`.

        Examples
        --------
        >>> import ergm, networkx as nx
        >>> gof = ergm.fit(nx.karate_club_graph(), "edges").gof(rng=1)
        >>> list(gof)
        ['degree', 'espartners', 'distance', 'triadcensus', 'model']
        >>> gof["triadcensus"].observed.tolist()
        [3971.0, 1575.0, 393.0, 45.0]
        """
        draws = whole_number(draws, "draws", 2)
        with Resources.open(rng, workers, progress, executor, checkpoint) as resources:
            return assess(carried(self, network), features, draws, resources, sampling)

    @cached_property
    def _covariance(self) -> np.ndarray:
        estimate, free = self.estimate, self.estimate.problem.free
        covariance = np.full((len(free), len(free)), np.nan)
        inflation = np.outer(self._inflation, self._inflation)
        covariance[np.ix_(free, free)] = estimate.covariance * inflation
        return covariance

    @property
    def _inflation(self) -> np.ndarray:
        """The factors by which Monte Carlo error widens the standard errors."""
        errors, variances = self.estimate.monte_carlo_errors, np.diag(self.estimate.covariance)
        return np.ones(len(variances)) if errors is None else np.sqrt(1 + errors**2 / variances)

    def _series(self, values: np.ndarray) -> pd.Series:
        return pd.Series(values, index=self.specification.names, copy=True)

    def _diagnostic(self, measure: Any) -> pd.Series:
        if self.estimate.trace is None:
            raise InputError(f"This fit is by {self.method}, so it has no chains to diagnose.")
        return pd.Series(measure(self.estimate.trace), index=self.traced_names)
