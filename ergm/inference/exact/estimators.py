"""Estimators without Monte Carlo error: logistic regression and enumeration."""

from collections.abc import Callable
from functools import lru_cache, partial

import attrs
import numpy as np

from ergm.errors import ConvergenceError, InputError, NoEstimateError, listing
from ergm.inference.exact.existence import (
    describe,
    escape,
    fix_boundaries,
    onto_face,
    refuse_collinear,
    unbounded,
)
from ergm.inference.exact.extremes import is_extreme, refuse_related
from ergm.inference.exact.large_designs import by_passes
from ergm.inference.exact.listed import Listed
from ergm.inference.exact.pair_types import typical_pairs
from ergm.inference.problem import Estimate, Problem
from ergm.inference.uninformed import Uninformed
from ergm.models.base import ERGM
from ergm.models.bound import on_space
from ergm.models.design import (
    SMALL_DESIGN,
    AnyDesign,
    PseudoLikelihood,
    design_of,
    is_affordable,
    stored_bytes,
)
from ergm.models.objective import Maximum, Objective
from ergm.numerics import LogValue
from ergm.runtime.resources import Resources
from ergm.samplers.graph_lists import MAX_DYADS, GraphLists, can_list, parts_of
from ergm.statistics.terms import Terms

_MOST_ROUNDS = 100
_MOST_DYADS = 3e8
_EXACT = "exact maximum likelihood"


def by_regression(problem: Problem, resources: Resources) -> Estimate | None:
    """The exact MLE of a dyad-independent model, unless it has too many kinds of dyad."""
    terms, space = problem.model.terms, problem.space
    if not problem.model.dyad_independent:
        return None
    is_stored = not space.network.is_valued and space.free_count <= _MOST_DYADS
    is_large = (
        is_stored and problem.observation.is_graph and stored_bytes(terms, space) > SMALL_DESIGN
    )
    if is_large and (estimate := by_passes(problem, _EXACT, resources)):
        return estimate
    if not is_affordable(terms, space):
        return None
    return _solve(problem, pseudo_likelihood(problem, resources), _EXACT)


def by_enumeration(problem: Problem, resources: Resources) -> Estimate | None:
    """The exact MLE where all graphs can be listed: of the network, or of each independent part."""
    space, observation = problem.space, problem.observation
    if space.free_count > MAX_DYADS and not observation.is_graph:
        return None
    listed, copies = typical_pairs(problem.model) or (space, None)
    if not can_list(on_space(problem.model, listed)):
        return None
    unobserved = listed.freeing_only(space.network.missing)

    def lists_of(model: ERGM) -> tuple[GraphLists, GraphLists | None, np.ndarray]:
        whole = GraphLists.of_model(model, listed, not observation.is_graph, resources.workers)
        whole = whole if copies is None else attrs.evolve(whole, copies=copies)
        if not (observation.is_graph and unobserved.free_count):
            return whole, None, np.arange(0)
        matching = GraphLists.of_model(model, unobserved)
        every, some = (np.unique(parts_of(model, each.dyads)) for each in (whole, matching))
        incomplete = np.searchsorted(every, some)
        return whole, attrs.evolve(matching, copies=whole.copies[incomplete]), incomplete

    @lru_cache(1)
    def objective_of(problem: Problem) -> Listed:
        whole, matching, incomplete = lists_of(model := problem.model)
        whole = observation.centered(whole, model)
        return Listed.of(model, whole, matching, incomplete, resources.workers)

    estimate = _solve(problem, objective_of, f"{_EXACT}, by enumeration")
    if space.dyad_independent or estimate.known_likelihood is None:
        return estimate
    whole, matching, _ = lists_of(estimate.problem.model)
    relative = estimate.known_likelihood.value + whole.log_count
    relative -= matching.log_count if matching else 0.0
    return attrs.evolve(estimate, log_likelihood=LogValue(relative))


def pseudo_likelihood(
    problem: Problem, resources: Resources
) -> Callable[[Problem], PseudoLikelihood]:
    """The function from a problem to the pseudo-likelihood of its observed dyads."""
    graph = problem.observation.graph(problem.model, resources)

    @lru_cache(1)
    def design(terms: Terms) -> AnyDesign:
        found = design_of(terms, problem.observation.observed, graph, resources)
        return problem.observation.completed(found, problem.model)

    @lru_cache(1)
    def objective_of(problem: Problem) -> PseudoLikelihood:
        return design(problem.model.terms).objective(problem.model)

    return objective_of


def by_pseudo_likelihood(problem: Problem, resources: Resources) -> Estimate:
    """The maximum pseudo-likelihood estimate, with the regression's own standard errors."""
    if problem.space.has_one_size:
        raise InputError(
            "Under these constraints no dyad can change alone, so there is no pseudo-likelihood. "
            "Use method='mle'."
        )
    objective_of = pseudo_likelihood(problem, resources)
    if problem.model.dyad_independent:
        return _solve(problem, objective_of, _EXACT)
    refuse_related(problem, objective_of(problem).points, resources.rng)
    confirmed = partial(is_extreme, objective_of, resources)
    estimate = _solve(problem, objective_of, "maximum pseudo-likelihood", confirmed, _no_mple)
    return attrs.evolve(estimate, log_likelihood=None, naive=True)


def _no_mple(problem: Problem, direction: np.ndarray, points: np.ndarray) -> NoEstimateError:
    return NoEstimateError(
        "The pseudo-likelihood has no finite maximum: no change of one dyad would raise "
        f"{describe(problem, direction, points)[0]}. The likelihood may still have one, so use "
        "method='mle'."
    )


def _solve(
    problem: Problem,
    objective_of: Callable[[Problem], Objective],
    method: str,
    confirmed: Callable[[Problem, np.ndarray], bool] | None = None,
    no_maximum: Callable[[Problem, np.ndarray, np.ndarray], NoEstimateError] = unbounded,
) -> Estimate:
    problem = fix_boundaries(problem, objective_of, confirmed)
    objective = objective_of(problem)
    if confirmed is None and (constant := ~objective.points.any(axis=0)).any():
        raise Uninformed.of(problem, constant)
    maximum = objective.maximum()
    if maximum.covariance is None:
        # With unobserved dyads, a statistic need not be extreme for its coefficient to be.
        if (signs := objective.limits(maximum.step)).any():
            return _solve(onto_face(problem, signs, objective_of), objective_of, method)
        if confirmed is None:
            refuse_collinear(problem, objective.points)
        direction = escape(objective, maximum)
        raise no_maximum(
            problem, maximum.heading if direction is None else direction, objective.points
        )
    problem = problem.moved(maximum.step)
    if problem.specification.decays:
        problem, maximum = _with_decays(problem.with_free_decays(), objective_of)
    assert maximum.covariance is not None
    return Estimate(problem, method, maximum.covariance, LogValue(float(maximum.value)))


def _with_decays(
    problem: Problem, objective_of: Callable[[Problem], Objective]
) -> tuple[Problem, Maximum]:
    """The maximum, by making the objective again until the decays stop moving."""
    share, previous = 1.0, 0.0
    for _ in range(_MOST_ROUNDS):
        maximum = objective_of(problem).maximum()
        if (blocked := problem.blocked(maximum.step)).any():
            return _with_decays(problem.holding(blocked), objective_of)
        if maximum.covariance is None:
            break
        size = maximum.step / np.sqrt(np.diag(maximum.covariance))
        if not problem.free_decays or np.abs(size).max() < 1e-6:
            return problem.moved(maximum.step), maximum
        # Steps that turn back have overshot.
        share = share / 2 if np.sum(size * previous) < -0.5 * size @ size else share
        problem, previous = problem.moved(share * maximum.step), size
    raise undetermined_decay(problem)


def undetermined_decay(problem: Problem) -> ConvergenceError:
    """The error for decays that will not settle."""
    names = (problem.specification.names[place] for place in problem.free_decays)
    values = ", ".join(f"{value:.3g}" for value in problem.values[problem.free_decays])
    return ConvergenceError(
        f"The data do not determine {listing(names)}, which had reached {values} without it "
        "and its term's weight settling. Give the term a value for it, and fixed=TRUE."
    )
