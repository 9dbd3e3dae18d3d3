"""Before the Monte Carlo search: whether there is an estimate, and a first guess at it."""

from collections.abc import Callable, Mapping

import attrs
import numpy as np

from ergm.inference.exact.case_control import case_control_design, valued_case_control_design
from ergm.inference.exact.existence import escape, fix_boundaries, involved_in, unbounded
from ergm.inference.exact.extremes import (
    is_extreme,
    refuse_constant,
    refuse_related,
    shrunk_estimate,
)
from ergm.inference.problem import Problem
from ergm.inference.uninformed import Uninformed
from ergm.models.bound import on_space
from ergm.models.design import AnyDesign, Design, PseudoLikelihood, design_of, sample_of_dyads
from ergm.models.valued.design import typical_changes
from ergm.network.compact import CompactGraph
from ergm.network.space import SampleSpace
from ergm.runtime.resources import Resources
from ergm.runtime.streams import Random

# Past this many dyads, a sample of them is good enough for a first guess.
_MOST_DYADS, _MOST_VALUED_DYADS = 2_000_000, 40_000
_STEP_GAUGES = 500


@attrs.frozen(eq=False)
class Start:
    """Where the search begins.

    Attributes
    ----------
    guess, safe
        The first guess, and one without dependence between dyads to retreat to.
    gauges
        Some rows of change statistics of `graph`, by which steps are measured.
    objective
        The pseudo-likelihood, over the free coefficients other than decays.
    graph, typical
        A graph that matches the data, and any that are known to be typical of the guess.
    """

    guess: Problem
    safe: Problem
    gauges: np.ndarray
    objective: PseudoLikelihood
    graph: CompactGraph
    typical: list[CompactGraph] | None = None
    #: Whether the guess is already better than the pseudo-likelihood's.
    is_close: bool = False

    def pinning(self, decays: Mapping[int, float]) -> Start:
        """The start with the decays at these places held at these values."""
        guess, safe = self.guess, self.safe
        for place, value in decays.items():
            guess, safe = guess.pinning(place, value), safe.pinning(place, value)
        return attrs.evolve(self, guess=guess, safe=safe)

    def as_given(self) -> Start:
        """The start at the user's values, if any. Terms that those leave out begin at 0."""
        guess = self.guess
        if guess.log.start is None:
            return self
        given = guess.log.start[guess.free]
        values = np.where(np.isfinite(given), given, guess.values[guess.free] * guess.decay_flags)
        guess = guess.at(np.maximum(values, guess.least))
        return attrs.evolve(self, guess=guess, is_close=bool(np.isfinite(given).all()))


def find_start(problem: Problem, resources: Resources) -> Start:
    """Fix boundary statistics, raise if there is no estimate, and guess the rest."""
    space, graph = _observed_space(problem), problem.observation.graph(problem.model, resources)
    design, sampled = observed_design(problem, graph, resources), _is_sampled(space)
    refuse_related(problem, problem.model.select(design.rows), resources.rng)

    def objective_of(problem: Problem) -> PseudoLikelihood:
        return design.objective(problem.model)

    if problem.space.has_one_size and problem.free.any():
        refuse_constant(problem, objective_of(problem), resources)

    def confirmed(problem: Problem, direction: np.ndarray) -> bool:
        if sampled and _is_passed_outside_sample(
            problem, direction, space, objective_of, resources
        ):
            return False
        parts = problem.model.select(problem.observation.gap(problem.model)) * direction
        beyond = parts.sum() if abs(parts.sum()) > 1e-4 * np.abs(parts).sum() + 1e-9 else 0.0
        if beyond < 0 or not is_extreme(objective_of, resources, problem, direction):
            return False
        if beyond > 0:
            involved = involved_in(direction, objective_of(problem).points)
            problem.observation.refuse_beyond(problem.model, problem.model.columns[involved])
        return True

    # Unobserved dyads may move a statistic off its boundary. Then only the search can tell.
    certain = problem.observation.gives_statistics or problem.model.dyad_independent
    problem = fix_boundaries(problem, objective_of, confirmed) if certain else problem
    objective = objective_of(problem)
    if certain and not sampled and (fixed := _fixed_by_infinities(problem, objective)).any():
        raise Uninformed.of(problem, fixed)
    maximum = objective.maximum()
    if (direction := escape(objective, maximum)) is not None:
        involved = problem.model.independent[involved_in(direction, objective.points)]
        if (certain or (len(involved) > 1 and involved.all())) and confirmed(problem, direction):
            raise unbounded(problem, direction, objective.points)
    guess = safe = shrunk_estimate(problem, objective, only_independent=True)
    if maximum.covariance is not None and not problem.space.has_one_size:
        guess = problem.moved(maximum.step)
    elif certain:
        guess = shrunk_estimate(problem, objective, only_independent=False)
    guess, safe = guess.with_free_decays(), safe.with_free_decays()
    return Start(guess, safe, step_gauges(guess, graph, resources.rng), objective, graph)


def _fixed_by_infinities(problem: Problem, objective: PseudoLikelihood) -> np.ndarray:
    """The free dyad-independent coefficients all of whose dyads infinite ones have fixed."""
    model = problem.model
    is_plain = model.support.signs[0].any() and not model.support.signs[1].any()
    return (
        model.independent & ~objective.points.any(axis=0) & is_plain & model.space.dyad_independent
    )


def step_gauges(problem: Problem, graph: CompactGraph, rng: np.random.Generator) -> np.ndarray:
    """The change statistics of some ties of `graph`, and of some other dyads."""
    space = _observed_space(problem)
    if space.network.is_valued:
        ties, others, _ = sample_of_dyads(space, graph, _STEP_GAUGES // 4, rng)
        dyads = np.concatenate([ties.edges(), others])
        return typical_changes(problem.model, graph, dyads, Random.seeded_by(rng))
    return Design.sampled(problem.model.terms, space, graph.edges(), _STEP_GAUGES, rng).rows


def _is_passed_outside_sample(
    problem: Problem,
    direction: np.ndarray,
    space: SampleSpace,
    objective_of: Callable[[Problem], PseudoLikelihood],
    resources: Resources,
) -> bool:
    """Whether some dyad would raise a combination of dyad-independent terms after all."""
    model = problem.model
    columns = model.support.infinite
    columns[model.columns[involved_in(direction, objective_of(problem).points)]] = True
    if not model.terms.independent_columns[columns].all():
        return False
    design = design_of(model.terms.keeping(columns), space, space.network.edges, resources)
    objective = design.objective(model)
    return not objective.rises_forever(objective.points @ direction)


def observed_design(problem: Problem, graph: CompactGraph, resources: Resources) -> AnyDesign:
    """The design of the observed dyads: of all, or if they are many, of a weighted sample."""
    space = _observed_space(problem)
    if not _is_sampled(space):
        return design_of(problem.model.terms, space, graph, resources)
    model = on_space(problem.model, space)
    if space.network.is_valued:
        return valued_case_control_design(model, graph, resources.rng)
    return case_control_design(model, graph.edges(), resources.rng)


def _is_sampled(space: SampleSpace) -> bool:
    if space.network.is_valued:
        return space.free_count > min(3 * len(space.network.edges) + 4000, _MOST_VALUED_DYADS)
    return space.free_count > _MOST_DYADS


def _observed_space(problem: Problem) -> SampleSpace:
    """The observed dyads, without any bounds that would pin every one of them."""
    space = problem.observation.observed
    return space.unbounded if problem.space.has_one_size else space
