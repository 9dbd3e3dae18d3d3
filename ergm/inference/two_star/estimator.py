"""The estimator for `edges + kstar(2)`, which can use what is known of both its wells."""

import attrs

from ergm.inference.likelihood import log_likelihood
from ergm.inference.mcmle.budget import Budget
from ergm.inference.mcmle.estimator import by_simulation
from ergm.inference.mcmle.point import Point
from ergm.inference.mcmle.search import Search
from ergm.inference.mcmle.start import find_start
from ergm.inference.mcmle.steps import Steps
from ergm.inference.problem import Estimate, Problem
from ergm.inference.two_star.chains import TwoStarChains, may_have_two_wells
from ergm.inference.two_star.expansion import by_expansion
from ergm.models.two_star.model import TwoStarModel, as_two_star
from ergm.runtime.resources import Resources

_WORK_FOR_TWO_WELLS = 4e6


def by_two_star(problem: Problem, resources: Resources) -> Estimate | None:
    """The MLE of a two-star model: by an expansion, or by a search that sees both wells."""
    if as_two_star(problem.model) is None or not problem.observation.is_graph:
        return None
    if estimate := by_expansion(problem):
        return estimate
    start = find_start(problem, resources)
    start = attrs.evolve(start, guess=_closed_form(start.guess) or start.guess)
    if not may_have_two_wells(start.guess.model):
        return by_simulation(problem, resources, start, TwoStarChains)
    chains = TwoStarChains(problem.space, resources)
    estimate = Search(start.as_given(), chains, _TwoWellBudget(), _ReweightedSteps).run()
    return attrs.evolve(estimate, log_likelihood=log_likelihood(estimate.problem, chains))


def _closed_form(problem: Problem) -> Problem | None:
    """The estimate from the degrees, unless it is negative; there the MPLE is the safer guess."""
    if not (problem.free.all() and problem.observation.gives_statistics):
        return None
    guess, names = TwoStarModel.from_degrees(problem.space.network), problem.model.terms.names
    values = guess.parameters[[guess.terms.names.index(name) for name in names]]
    return problem.at(values) if guess.theta2 > 0 else None


class _ReweightedSteps(Steps):
    """Only the reweighted sample knows where the other well takes over."""

    def propose(self, point: Point) -> Problem:
        return point.problem.moved(point.step_within(0.3))


class _TwoWellBudget(Budget):
    def least_work(self, problem: Problem) -> float:
        model = as_two_star(problem.model)
        return _WORK_FOR_TWO_WELLS if model and len(model.phase.roots) > 1 else self.work_at_the_end
