"""Looking beyond the observed network, to confirm what its change statistics suggest."""

from collections.abc import Callable, Iterator

import attrs
import numpy as np

from ergm.diagnostics.degeneracy import edge_ceiling
from ergm.inference.exact.existence import involved_in, refuse_collinear
from ergm.inference.problem import Problem
from ergm.inference.uninformed import Uninformed
from ergm.models.base import ERGM
from ergm.models.design import Design, PseudoLikelihood
from ergm.models.objective import Logistic, whitening
from ergm.network.network import no_edges
from ergm.network.space import SampleSpace
from ergm.runtime.resources import Resources
from ergm.samplers.phases.growth import changes_as_added
from ergm.samplers.phases.regions import categories_of
from ergm.samplers.running.persistent import PersistentChains
from ergm.samplers.running.runner import Runaway

_PROBED_NODES = 60
_MOST_LEVELS, _LEVEL_NODES = 1000, 12


def refuse_related(problem: Problem, points: np.ndarray, rng: np.random.Generator) -> None:
    """Raise if terms that are collinear on the observed network are so on others too."""
    if whitening(points)[1].size:
        model = problem.model
        points = np.concatenate([points, model.select(_other_changes(problem, rng))])
        unseen = np.isin(np.arange(len(model.terms)), model.columns[~points.any(axis=0)])
        refuse_collinear(
            problem, np.concatenate([points, model.select(rare_changes(model, unseen, rng))])
        )


def rare_changes(model: ERGM, columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Changes of statistics that random graphs may never move: in any dyad if they are
    dyad-independent, and otherwise as a hub grows, or a clique within or around each level."""
    space, terms, network = model.space.unbounded, model.terms, model.network
    rows = [np.empty((0, len(terms)))]
    if (independent := columns & terms.independent_columns).any():
        rows.append(Design.of(terms.keeping(independent), space, no_edges(), Resources(rng)).rows)
    if (dependent := columns & ~terms.independent_columns).any():
        nodes, terms = np.arange(network.n), terms.keeping(dependent)
        shapes = [np.column_stack([np.full(network.n, hub), nodes]) for hub in (0, network.n - 1)]
        shapes.append(shapes[0][:, ::-1])
        groups = [
            nodes[x.codes == k]
            for x in categories_of(model)
            for k in range(min(len(x.levels), _MOST_LEVELS))
        ]
        for group in [nodes, *groups]:
            among = np.union1d(group[:_LEVEL_NODES], network.some_nodes(_LEVEL_NODES, rng))
            shapes.append(rng.permutation(space.random_dyads(1.0, rng, among)))
        for dyads in shapes:
            changes = changes_as_added(terms, space, network.oriented(dyads))
            rows.append(
                changes[np.unique(np.abs(changes).argmax(axis=0))] if len(changes) else changes
            )
    return np.concatenate(rows)


def refuse_constant(problem: Problem, objective: PseudoLikelihood, resources: Resources) -> None:
    """Raise if the degrees or the number of edges, being fixed, fix some statistics too."""
    model, chains = problem.model, PersistentChains(problem.space, resources.quiet())
    chains.move_to(model, tune=False)
    constant, observed = np.ones(len(model.columns), bool), model.select(model.terms.observed)
    for size in 10, max(20, chains.affordable(2e5)):
        found = model.select(chains.sample(size, model.select, rounds=1).statistics)
        constant &= (np.abs(found - observed) <= 1e-9 * (1 + np.abs(observed))).all(axis=(0, 1, 2))
        if not constant.any():
            return
    # A statistic that single toggles move only one way may be rare, and not fixed.
    for index in np.flatnonzero(constant):
        for direction in np.outer([1, -1], np.eye(1, len(constant), index)):
            if constant[index] and objective.rises_forever(-objective.points @ direction):
                constant[index] = not is_passed(problem, direction, objective.points, resources)
    if constant.any():
        raise Uninformed.of(problem, constant)


def _other_graphs(
    space: SampleSpace, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Random graphs on a few nodes, from sparse to dense, each with those nodes."""
    for density in np.geomspace(1 / min(space.network.n, _PROBED_NODES), 0.95, 16):
        among = space.network.some_nodes(_PROBED_NODES, rng)
        yield np.concatenate([space.fixed_edges, space.random_dyads(density, rng, among)]), among


def _other_changes(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    space, terms, rows = problem.space, problem.model.terms, []
    for edges, among in _other_graphs(space, rng):
        dyads = rng.permutation(space.random_dyads(1.0, rng, among))[:300]
        rows.append(terms.change_statistics(edges, dyads))
    return np.concatenate(rows)


def is_natural_limit(value: float, sign: float, model: ERGM, column: int) -> bool:
    """Whether a count could be expected to end here: at none, or at all of something."""
    space, network, terms = model.space, model.network, model.terms
    # Over time, none can mean that nothing has changed, or that no tie has lasted.
    if (
        network.past
        and np.isclose(
            value, [terms.empty[column], terms.evaluate(network.past.edges)[column]]
        ).any()
    ):
        return True
    if len(network.edges) - len(space.fixed_edges) in (0, space.free_count):
        return True
    sizes = [network.n, *([] if network.modes is None else np.bincount(network.modes))]
    return value == 0 if sign < 0 else value in sizes + [len(network.edges)] * space.has_one_size


def is_extreme(
    objective_of: Callable[[Problem], PseudoLikelihood],
    resources: Resources,
    problem: Problem,
    direction: np.ndarray,
) -> bool:
    """Whether chains pushed along `direction` fail to pass the observed network.

    That no change of one dyad passes it is already known. For dyad-independent terms that
    settles it, but others may need several changes.
    """
    model, space, objective = problem.model, problem.space, objective_of(problem)
    involved = model.columns[involved_in(direction, objective.points)]
    heights = np.abs(objective.points @ direction)
    independent = model.terms.independent_columns
    # Bounds and forbidden subgraphs can block every single change without being at the end.
    blocked = model.support.signs[1].any() or not (space.dyad_independent or space.has_one_size)
    if independent[involved].all() and not blocked:
        return bool(heights.any())
    # A search can miss larger values, so it alone never makes a coefficient infinite.
    if len(involved) == 1 and not is_natural_limit(
        model.terms.observed[involved[0]], direction.sum(), model, involved[0]
    ):
        return False
    base = shrunk_estimate(problem, objective, only_independent=True)
    return not is_passed(base, direction, objective.points, resources)


def is_passed(
    base: Problem, direction: np.ndarray, changes: np.ndarray, resources: Resources
) -> bool:
    """Whether random graphs, or chains pushed from `base`, pass the network along `direction`.

    `changes` are some rows of change statistics, by which the pushes are measured.
    """
    model, space, heights = base.model, base.space, np.abs(changes @ direction)
    unit = np.median(heights[heights > 1e-6 * heights.max()]) if heights.any() else 1.0

    def passes(statistics: np.ndarray) -> bool:
        gaps = statistics - model.terms.observed
        beyond = model.select(gaps) @ direction > 1e-4 * unit
        return bool((beyond & (model.support.pull(gaps.round(9)) == 0)).any())

    others = [space.fixed_edges, *(edges for edges, _ in _other_graphs(space, resources.rng))]
    if any(space.holds(edges) and passes(model.terms.evaluate(edges)) for edges in others):
        return True
    chains = PersistentChains(space, resources, edge_ceiling(space))
    chains.stage = "Checking that an estimate exists"
    for push in 0.0, 1.0, 3.0:
        try:
            chains.move_to(base.moved(push * direction / unit).model)
            found = chains.sample(max(20, chains.affordable(1e5)), model.select, rounds=1)
        except Runaway:
            return True
        if passes(found.statistics):
            return True
    return False


def shrunk_estimate(
    problem: Problem, objective: PseudoLikelihood, only_independent: bool
) -> Problem:
    """A pseudo-likelihood estimate, shrunk so that it is finite."""
    model, objective = problem.model, objective.shrunk()
    held = only_independent & ~model.independent
    if problem.space.has_one_size and isinstance(objective, Logistic):
        # The constraints play the part of an edge term.
        points = np.column_stack([objective.points, np.ones(len(objective.points))])
        step = attrs.evolve(objective, points=points).maximum(np.append(held, False)).step[:-1]
        return problem.moved(step)
    return problem.moved(objective.maximum(held).step)
