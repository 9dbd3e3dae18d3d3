"""The Monte Carlo estimator from end to end: start, search, log-likelihood and last check."""

import attrs

from ergm.diagnostics.degeneracy import edge_ceiling
from ergm.errors import ConvergenceError, DegeneracyError, TimeLimitError
from ergm.inference.likelihood import log_likelihood, of_data
from ergm.inference.mcmle import decays
from ergm.inference.mcmle.budget import Budget
from ergm.inference.mcmle.search import Search
from ergm.inference.mcmle.start import Start, find_start
from ergm.inference.mcmle.stochastic_approximation import approximate
from ergm.inference.mcmle.verdict import clear_of, unseen_candidates
from ergm.inference.problem import Deferred, Estimate, Problem
from ergm.runtime.resources import Resources
from ergm.samplers.phases.reach import require_reach
from ergm.samplers.running.persistent import PersistentChains
from ergm.samplers.toggling.metropolis import Metropolis

#: A sparse network with this many edges, or twice as many nodes, is large; if valued, with half.
LARGE = 10_000
_SPARSE = 0.1
BUDGET = Budget()


def by_simulation(
    problem: Problem,
    resources: Resources,
    start: Start | None = None,
    kind: type[PersistentChains] = PersistentChains,
) -> Estimate:
    """The Monte Carlo MLE. A large network gets a better start, and its log-likelihood waits.

    An estimator for special models can supply its own start and kind of chains.
    """
    start, failure = (start or find_start(problem, resources)).as_given(), None
    while True:
        try:
            return _from(start, resources, kind)
        except DegeneracyError as error:
            # A second phase ends the likelihood's rise in a decay, so lower values may do.
            if not (lower := decays.lowered(start.guess)):
                raise failure or error from None
            start, failure = start.pinning(lower), failure or error
            problem.log.note(start.guess, "lower a decay")
        except TimeLimitError:
            raise
        except ConvergenceError as error:
            raise failure or error from None


def _from(start: Start, resources: Resources, kind: type[PersistentChains]) -> Estimate:
    problem = start.guess
    budget = BUDGET.on(problem.space).relaxed(problem.observation.imprecision)
    if large := _is_large(problem):
        start = start if start.is_close else approximate(start, resources)
        budget = attrs.evolve(budget, aimed_error=max(budget.aimed_error, 0.04))
    chains = kind(problem.space, resources, edge_ceiling(problem.space))
    estimate = Search(start, chains, budget).run()
    if large:
        estimate = attrs.evolve(estimate, method="stochastic approximation and " + estimate.method)
    problem = estimate.problem
    require_reach(problem.model, Metropolis(), resources)
    guesses = unseen_candidates(estimate, resources)
    # Nothing compares the likelihoods of summaries, so they too can wait.
    if (large or not problem.observation.is_graph) and not guesses:
        return attrs.evolve(estimate, log_likelihood=Deferred(int(resources.rng.integers(2**63))))
    likelihood = log_likelihood(problem, chains)
    estimate = clear_of(guesses, attrs.evolve(estimate, log_likelihood=likelihood), resources)
    assert estimate.known_likelihood is not None
    return attrs.evolve(
        estimate, log_likelihood=of_data(estimate.problem, estimate.known_likelihood)
    )


def _is_large(problem: Problem) -> bool:
    space = problem.space
    edges = len(space.network.edges) - len(space.fixed_edges)
    size = max(edges, space.network.n / 2) * (1 + space.network.is_valued)
    return size >= LARGE and edges <= _SPARSE * space.free_count
