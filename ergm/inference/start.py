"""Before the Monte Carlo search: whether there is an estimate, and a first guess at it."""

import math
from functools import partial

import attrs
import numpy as np

from ergm.diagnostics.degeneracy import edge_ceiling
from ergm.inference.design import Design
from ergm.inference.existence import fix_boundaries, refuse_collinear, unbounded
from ergm.inference.explorer import Explorer
from ergm.inference.problem import Problem, Resources
from ergm.inference.surface import Logistic, whitening
from ergm.models.bound import BoundModel
from ergm.models.two_star.model import TwoStarModel, as_two_star
from ergm.network.compact import EdgeList
from ergm.network.graph import Graph
from ergm.network.space import SampleSpace
from ergm.samplers.ensemble import Runaway

# Past this many dyads, a sample of them is good enough for a first guess.
_MOST_DYADS = 2_000_000
_SAMPLED_DYADS = 200_000
_PROBED_NODES = 60
_STEP_GAUGES = 500


@attrs.frozen(eq=False)
class Start:
    """Where the search begins.

    Attributes
    ----------
    guess, safe
        The first guess, and one without dependence between dyads to retreat to.
    changes
        Some rows of change statistics of the observed network.
    """

    guess: Problem
    safe: Problem
    changes: np.ndarray


def find_start(problem: Problem, resources: Resources) -> Start:
    """Fix boundary statistics, raise if there is no estimate, and guess the rest."""
    network, terms = problem.space.network, problem.local.terms
    space = _without_bounds(problem.space).fixing(network.missing)
    if space.free_count <= _MOST_DYADS:
        design = Design.of(terms, space, network.edges, resources)
    else:
        design = Design.sampled(terms, space, network.edges, _SAMPLED_DYADS, resources.rng)
    if whitening(problem.local.select(design.rows))[1].size:
        # Terms may coincide on the observed network only, so look at other graphs too.
        rows = np.concatenate([design.rows, _other_changes(problem, resources.rng)])
        refuse_collinear(problem, problem.local.select(rows))

    def surface_of(problem: Problem) -> Logistic:
        return design.surface(problem.local)

    is_extreme = partial(_is_extreme, design, resources)
    problem = fix_boundaries(problem, surface_of, is_extreme)
    surface = surface_of(problem)
    summit = surface.summit()
    if summit.covariance is None and surface.rises_forever(surface.points @ summit.heading):
        if np.abs(surface.points @ summit.heading).max(initial=0) > 0.05 and is_extreme(
            problem, summit.heading
        ):
            raise unbounded(problem, summit.heading, surface.points)
    safe = _regression(problem, design, only_independent=True)
    if (two_star := _two_star_guess(problem)) is not None:
        guess = two_star
    elif summit.covariance is None or problem.space.has_one_size:
        guess = _regression(problem, design, only_independent=False)
    else:
        guess = problem.moved(summit.step)
    guess, safe = guess.with_free_decays(), safe.with_free_decays()
    gauges = Design.sampled(guess.local.terms, space, network.edges, _STEP_GAUGES, resources.rng)
    return Start(guess, safe, gauges.rows)


def _without_bounds(space: SampleSpace) -> SampleSpace:
    if not space.has_one_size:
        return space
    return attrs.evolve(space, lower=None, upper=None, keeps_edge_count=False)


def _regression(problem: Problem, design: Design, only_independent: bool) -> Problem:
    """A pseudo-likelihood estimate, shrunk so that it is finite."""
    local = problem.local
    surface = design.surface(local).shrunk()
    held = only_independent & ~local.terms.independent_columns[local.columns]
    if problem.space.has_one_size:
        # The constraints play the part of an edge term.
        points = np.column_stack([surface.points, np.ones(len(surface.points))])
        step = attrs.evolve(surface, points=points).summit(np.append(held, False)).step[:-1]
        return problem.moved(step)
    return problem.moved(surface.summit(held).step)


def _other_changes(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """Change statistics of random graphs on a few nodes, from sparse to dense."""
    space, terms = problem.space, problem.local.terms
    n, rows = space.network.n, []
    for density in np.geomspace(1 / min(n, _PROBED_NODES), 0.95, 12):
        among = np.sort(rng.permutation(n)[:_PROBED_NODES]).astype(np.int32)
        edges = np.concatenate([space.fixed_edges, space.random_dyads(density, rng, among)])
        dyads = rng.permutation(space.random_dyads(1.0, rng, among))[:300]
        rows.append(terms.change_statistics(Graph.holding(space.network, edges), dyads))
    return np.concatenate(rows)


def _is_extreme(
    design: Design, resources: Resources, problem: Problem, direction: np.ndarray
) -> bool:
    """Whether chains pushed along `direction` fail to pass the observed network.

    That no change of one dyad passes it is already known. For dyad-independent terms that
    settles it, but others may need several changes.
    """
    local, space = problem.local, problem.space
    effects = np.abs(direction) * np.abs(local.select(design.rows)).max(axis=0, initial=0).clip(
        1e-9
    )
    involved = local.columns[effects > 1e-3 * effects.max()]
    heights = np.abs(local.select(design.rows) @ direction)
    if local.terms.independent_columns[involved].all():
        return bool(heights.any())
    unit = np.median(heights[heights > 1e-6 * heights.max()]) if heights.any() else 1.0

    def passes(statistics: np.ndarray) -> bool:
        return bool((local.select(statistics - local.observed) @ direction > 1e-4 * unit).any())

    if space.holds(space.fixed_edges) and passes(local.terms.evaluate(space.fixed_edges)):
        return False
    base = _regression(problem, design, only_independent=True).local.parameters
    explorer = Explorer(space, resources, edge_ceiling(space))
    explorer.stage = "Checking that an estimate exists"
    for push in 0.0, 1.0, 3.0:
        parameters = base.copy()
        parameters[local.columns] += push * direction / unit
        try:
            explorer.move_to(BoundModel(local.terms, space, parameters))
            found = explorer.sample(max(20, explorer.affordable(1e5)), local.select, rounds=1)
        except Runaway:
            return False
        if passes(found.statistics):
            return False
    return True


def _two_star_guess(problem: Problem) -> Problem | None:
    """Match the mean and variance of the degrees, keeping the observed phase dominant."""
    model = problem.local.on(problem.space)
    if as_two_star(model) is None or not problem.free.all() or len(model.network.missing):
        return None
    degrees = EdgeList(model.network, model.network.edges).degrees()[0]
    others = model.n - 1
    m = 2 * degrees.mean() / others - 1
    v = 1 - m**2
    theta2 = 1 / v - others / (4 * degrees.var())
    if theta2 <= 0:
        return None
    theta2 = min(theta2, math.atanh(m) / (2 * m) if m else 0.5)
    guess = TwoStarModel(model.network, math.atanh(m) - 2 * theta2 * m, theta2)
    return problem.at(guess.parameters[[guess.terms.names.index(n) for n in model.terms.names]])
