"""`ergm.fit`: checks the request and picks the estimator."""

import math
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ergm.errors import (
    ConvergenceError,
    ErgmWarning,
    InputError,
    finite_number,
    one_of,
    whole_number,
)
from ergm.inference.bayes import estimator as bayes
from ergm.inference.bayes.prior import NormalPrior
from ergm.inference.curves import along_curves
from ergm.inference.exact.estimators import by_enumeration, by_pseudo_likelihood, by_regression
from ergm.inference.exact.sandwich import with_sandwich
from ergm.inference.history import read_start
from ergm.inference.mcmle.estimator import by_simulation
from ergm.inference.mcmle.failures import lawless_estimate
from ergm.inference.problem import Estimate, Problem
from ergm.inference.results.fit import Fit
from ergm.inference.summaries.choice import Summaries
from ergm.inference.tapering import by_tapering, tapered
from ergm.inference.two_star.estimator import by_two_star
from ergm.inference.uninformed import without_uninformed
from ergm.models.valued.existence import divergence
from ergm.runtime import threads
from ergm.runtime.resources import CHAINS, Resources
from ergm.runtime.streams import Seed
from ergm.statistics.response import Response

#: For each method, the estimators to try in turn. One that cannot serve a problem returns None.
ESTIMATORS: dict[str, tuple[Callable[[Problem, Resources], Estimate | None], ...]] = {
    "mle": (by_regression, by_enumeration, by_two_star, by_simulation),
    "mple": (by_pseudo_likelihood,),
}


def fit(
    graph: Any,
    statistics: Any,
    *,
    response: str | None = None,
    reference: Any = None,
    method: str = "mle",
    constraints: Any = None,
    offsets: Any = None,
    targets: Any = None,
    duration: Any = None,
    population: int | None = None,
    taper: float | None = None,
    start: Any = None,
    time_limit: float | None = None,
    sandwich: bool = False,
    prior: NormalPrior | None = None,
    draws: int | None = None,
    chains: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | Path | None = None,
    progress: bool = True,
    rng: Seed = None,
) -> Fit:
    """Estimate a model's coefficients from an observed network.

    Parameters
    ----------
    graph
        The network, a list of some that share the coefficients, a `NetSeries` or an `EgoSample`.
    statistics
        A formula, or a list of statistics.
    response
        For valued ties, the edge attribute that holds the values. A dyad without an edge has 0.
    reference
        The values that are possible, and their law when all coefficients are 0: "Poisson",
        "Geometric", "Binomial(3)", "DiscUnif(0, 5)", "Unif(0, 1)" or "StdNormal". Without a
        `response`, it takes that to be "weight".
    method
        "mle" for maximum likelihood: exact where it can be, otherwise by Monte Carlo.
        "mple" for maximum pseudo-likelihood, which is quick but less accurate.
        "bayes" for draws from the posterior; the result is then a `Posterior`.
    constraints
        A formula such as ``"bd(maxout=3)"``, or objects from `ergm.constraints`.
    offsets
        The fixed coefficients of the ``offset(...)`` terms, in order or by name.
    targets
        Mean statistics to fit, in order or by name, in place of those of `graph`. That then gives
        only the nodes, and may be their number.
    duration
        Fit a process whose ties last so many steps on average, and whose equilibrium has the
        `targets` for the terms in `Form`. With several terms in `Persist`, give one for each.
    population
        For an `EgoSample`, the size of the population that it comes from.
    taper
        Fit a tapered model, which has no distant phase. The standard deviation of a dyad-dependent
        statistic is held to about this many times the root of its observed value; 2 is usual.
        If that still leaves two phases it is halved, and `Fit.taper` gives the value used.
    start
        Where a Monte Carlo search begins: an earlier fit, an error that ended one, or coefficients.
    time_limit
        Seconds after which to raise `TimeLimitError`. It never changes a result.
    sandwich
        With "mple", replace the naive standard errors by simulated ones that allow for
        dependence between dyads.
    prior, draws
        With "bayes", a `NormalPrior` and the number of draws, by default 2,000. That is
        rounded up to a multiple of `chains`.
    chains
        The number of Markov chains: by default 2, or with "bayes" 4. More can use more cores.
    workers, executor, checkpoint, progress, rng
        As for `ergm.sample`. Of these, only `rng` affects the fit.

    Raises
    ------
    NoEstimateError
        If terms are collinear, or no finite estimate exists. A coefficient that the data cannot
        inform is no error: it is NaN, with a note.
    DegeneracyError
        If no coefficients make graphs like the observed one typical.
    ConvergenceError
        If the estimate does not settle for another reason. It holds the search so far.

    Examples
    --------
    >>> import ergm, networkx as nx
    >>> fit = ergm.fit(nx.karate_club_graph(), "edges + nodematch('club')")
    >>> fit.coefficients.round(2).to_dict()
    {'edges': -3.23, 'nodematch.club': 2.11}
    """
    one_of(method, "method", [*ESTIMATORS, "bayes"])
    if method != "bayes" and (prior is not None or draws is not None):
        raise InputError("A prior and a number of draws belong to method='bayes'. Add that.")
    if not isinstance(prior, NormalPrior | None):
        raise InputError(f"prior must be an ergm.NormalPrior(mean, sd), not {prior!r}.")
    if sandwich and method != "mple":
        raise InputError("sandwich=True corrects the errors of method='mple'; others need none.")
    if taper is not None and method != "mle":
        raise InputError("taper belongs to method='mle'. Leave out one of the two.")
    ties, summaries = Response.of(response, reference), Summaries(targets, duration, population)
    problem = summaries.problem(graph, statistics, constraints, offsets, ties)
    specification = problem.specification
    if not problem.observation.is_graph and (method != "mle" or taper is not None):
        raise InputError(
            "Targets, durations and surveys are fitted by method='mle', without a taper. The other "
            "ways need the network itself."
        )
    if specification.tangents and (method == "bayes" or taper is not None):
        raise InputError("A nonlinear or bounded Curve takes no prior or taper. Use method='mle'.")
    problem.observation.require_information()
    problem = problem if taper is None else tapered(problem, taper)
    problem.log.start = read_start(start, specification.names)
    if problem.log.start is not None and taper is not None:
        problem.log.start = np.append(problem.log.start, 1.0)
    if chains is None:
        chains = bayes.CHAINS if method == "bayes" else CHAINS
    with (
        _watched(problem, time_limit),
        Resources.open(rng, workers, progress, executor, checkpoint, chains) as resources,
    ):
        if method == "bayes":
            draws = bayes.DRAWS if draws is None else whole_number(draws, "draws", 4 * chains)
            maximize = partial(_estimate, problem, "mle", attrs.evolve(resources, chains=CHAINS))
            return bayes.by_exchange(problem, prior or NormalPrior(), draws, maximize, resources)
        solve = partial(_estimate, method=method, resources=resources)
        if taper is not None:
            solve = partial(by_tapering, solve, resources=resources)
        solve = partial(along_curves, partial(without_uninformed, solve))
        estimate = problem.observation.solve(solve, problem, resources)
        if sandwich and estimate.naive:
            estimate = with_sandwich(estimate, resources)
    if estimate.degeneracy:
        warnings.warn(estimate.degeneracy, ErgmWarning, stacklevel=2)
    return Fit(estimate)


@contextmanager
def _watched(problem: Problem, seconds: float | None) -> Iterator[None]:
    """Hold a fit to its time limit, and give an error that ends it the search so far."""
    if seconds is not None and not finite_number(seconds, "time_limit") > 0:
        raise InputError(f"time_limit must be a positive number of seconds, not {seconds!r}.")
    try:
        with threads.time_limit(math.inf if seconds is None else seconds):
            yield
    except ConvergenceError as error:
        error.history = problem.log.table(problem.specification.names)
        if problem.log.rounds:
            error.coefficients = error.history.iloc[-1, 3:].astype(float).rename(None)
        raise


def _estimate(problem: Problem, method: str, resources: Resources) -> Estimate:
    estimate = next(filter(None, (each(problem, resources) for each in ESTIMATORS[method])))
    if cause := divergence(estimate.problem.model):
        raise lawless_estimate(cause)
    return estimate
