"""The last check of an estimate: whether a phase that its chains never reached overturns it."""

import math

import attrs

from ergm.diagnostics.degeneracy import on_the_edge, trapped
from ergm.diagnostics.rivals import Rival, bounded, explored, observed_weight
from ergm.inference.problem import Estimate, Problem
from ergm.numerics import LogValue
from ergm.runtime.resources import Resources
from ergm.samplers.phases.candidate import Candidate
from ergm.samplers.phases.search import NEGLIGIBLE, candidates

# In standard errors: how far a rival may pull the estimate unheeded, and how far it may move it.
_SLIGHT_PULL, _LONGEST_RETREAT = 0.02, 0.5


def unseen_candidates(estimate: Estimate, resources: Resources) -> list[Candidate]:
    """The candidates that could matter, and that the fit's last sample has not been near.

    It raises at once for a plain case, in which chains for the log-likelihood might not stay put.
    """
    problem, ceiling = estimate.problem, likelihood_ceiling(estimate.problem)
    model, observed = problem.model, problem.model.terms.observed
    own = model.network.log_reference(model.network.values)
    assert estimate.trace is not None
    size = estimate.trace.shape[-1]
    spread = estimate.trace.std(axis=(0, 1)).clip(1e-9)
    draws = (estimate.trace - observed[:size]) / spread

    def counts(guess: Candidate) -> bool:
        way = (guess.statistics - observed)[:size] / spread
        share = max(ceiling, -guess.replaced / 2)
        hopeless = guess.lead(model, observed) - own + share + guess.slack < -NEGLIGIBLE
        hopeless &= guess.is_large and model.space.dyad_independent
        return (draws @ way).max() < 0.7 * way @ way and not hopeless

    guesses = list(filter(counts, candidates(model, model.network.edges, resources.rng)))
    _require_slight([bounded(model, guess, -math.inf) for guess in guesses], estimate)
    return guesses


def likelihood_ceiling(problem: Problem) -> float:
    """A bound on the log-likelihood: Z is at least the weight of the sparsest graph."""
    space, model = problem.space, problem.model
    if not model.network.has_zeros:
        return math.inf
    if not problem.observation.gives_statistics or model.network.is_valued:
        return 0.0
    gap = model.terms.observed - model.terms.evaluate(space.fixed_edges)
    return min(0.0, float(model.log_odds(gap)))


def clear_of(guesses: list[Candidate], estimate: Estimate, resources: Resources) -> Estimate:
    """Where a distant phase takes over, the likelihood falls off a cliff. Stay short of it."""
    problem, likelihood = estimate.problem, estimate.known_likelihood
    model, observation = problem.model, problem.observation
    assert likelihood is not None
    # With unobserved dyads, the log-likelihood is that of many graphs, and overstates a rival.
    sure = [guess for guess in guesses if observation.gives_statistics or guess.is_large]
    rivals = [bounded(model, guess, likelihood.value) for guess in sure]
    _require_slight(rivals, estimate)
    known = observation.gives_statistics and problem.space.dyad_independent
    log_z = observed_weight(model) - likelihood.value if known else None
    home, time = observation.graph(model, resources), estimate.autocorrelation_time or 1.0
    for rival in explored(model, guesses, home, log_z, time, resources):
        _require_slight([rival], estimate)
        rivals.append(rival)
    worst = max(rivals, key=lambda rival: _retreat(rival, estimate), default=None)
    if worst is None or (retreat := _retreat(worst, estimate)) <= 0:
        return estimate
    step = -retreat / _distance(worst, estimate) * estimate.covariance @ model.select(worst.gap)
    for rival in rivals:
        if rival.log_weight + model.select(rival.gap) @ step > 0:
            raise trapped(model, rival)
    problem = problem.moved(step)
    return attrs.evolve(
        estimate,
        problem=attrs.evolve(problem, notes=(*problem.notes, on_the_edge(model, worst))),
        log_likelihood=LogValue(likelihood.value - retreat**2 / 2, likelihood.se),
    )


def _require_slight(rivals: list[Rival], estimate: Estimate) -> None:
    overturning = [rival for rival in rivals if _retreat(rival, estimate) > _LONGEST_RETREAT]
    if overturning:
        # The one that comes first as the coefficients grow is the cause.
        raise trapped(estimate.problem.model, max(overturning, key=lambda r: _retreat(r, estimate)))


def _distance(rival: Rival, estimate: Estimate) -> float:
    """How many standard deviations of the statistics the rival lies away."""
    gap = estimate.problem.model.select(rival.gap)
    return math.sqrt(max(gap @ estimate.covariance @ gap, 1e-12))


def _retreat(rival: Rival, estimate: Estimate) -> float:
    """The standard errors by which the estimate must move for the rival's pull to be slight."""
    distance = _distance(rival, estimate)
    return (rival.log_weight + math.log(distance / _SLIGHT_PULL)) / distance
