"""Why a search has no estimate, in words."""

import numpy as np

from ergm.diagnostics.degeneracy import ran_away, second_mode
from ergm.errors import ConvergenceError, NoEstimateError, listing
from ergm.inference.exact.estimators import undetermined_decay
from ergm.inference.exact.existence import describe, escape, simplest_relation, unbounded
from ergm.inference.mcmle.point import Point
from ergm.inference.mcmle.steps import Steps
from ergm.inference.problem import Problem
from ergm.models.objective import whitening
from ergm.models.support import impossible_offsets
from ergm.models.valued.existence import divergence
from ergm.network.compact import CompactGraph

# Going further only slows the chains. Any estimate there would have a huge standard error.
_SHARE_ON_FACE = 0.9


def require_one_support(point: Point, gauges: np.ndarray) -> None:
    """Raise if some graph is more extreme than the data in what has an infinite coefficient."""
    problem, model = point.problem, point.problem.model
    whole, matching = np.concatenate(point.whole.trace), point.matching.trace[0, -1]
    sizes = np.abs(matching) + np.abs(gauges).max(axis=0, initial=0)[: len(matching)]
    pull = model.support.pull(whole - matching, 1e3 * sizes)
    found = np.isinf(problem.values) & ~problem.offsets
    if pull.any() and not found.any():
        raise impossible_offsets()
    # Each was found extreme on its own, so none may trade against another.
    columns = np.flatnonzero(np.delete(found, list(problem.specification.decays)))
    if pull.any() or (np.abs(whole - matching) > 1e-8 * sizes)[:, columns].any():
        raise _not_extreme(np.array(problem.specification.names)[found])


def require_extreme(point: Point, statistics: np.ndarray) -> None:
    """Raise if a graph at the point's `limits`, with these statistics, passes its samples."""
    select = point.problem.model.select
    seen = (point.limits * select(point.matching.trace)).max(axis=(0, 1))
    if (point.limits * select(statistics) > seen + 1e-8 * np.abs(seen)).any():
        raise _not_extreme(np.array(point.problem.free_names)[point.limits != 0])


def _not_extreme(names: np.ndarray) -> NoEstimateError:
    return NoEstimateError(
        f"No estimate can be found: {listing(names.tolist())} seemed to be as extreme as can be in "
        "the observed network, but simulated graphs go further. Drop one, or fix it with offset()."
    )


def is_flat(point: Point) -> bool:
    """Whether the samples agree exactly on a combination of the terms, and roughly on the rest."""
    if point.maximum.covariance is not None:
        return False
    points = point.objective.points[:, ~point.held]
    spread = sum(part.std(axis=0) for part in np.split(points, [point.objective.count]))
    near = np.abs(point.gradient[~point.held]) <= 4 * spread
    return bool(whitening(points)[1].shape[1] and near.all())


def is_on_face(point: Point) -> bool:
    """Whether nearly all graphs are as extreme as the data in some direction, and none is more."""
    objective, heights = point.objective, point.objective.points @ point.maximum.heading
    if point.maximum.covariance is not None or point.held.any() or point.problem.free_decays:
        return False
    level = objective.face(heights)[: objective.count].mean()
    return bool(_SHARE_ON_FACE < level < 1 and objective.rises_forever(heights))


def require_curvature(point: Point, first: Problem, steps: Steps) -> None:
    """Raise if a long sample `is_flat` or `is_on_face`, in a search that began at `first`."""
    if is_flat(point):
        raise _flat(point, first, steps)
    if is_on_face(point):
        direction = escape(point.objective, point.maximum)
        direction = point.maximum.heading if direction is None else direction
        raise unbounded(point.problem, direction, point.objective.points)


def _flat(point: Point, first: Problem, steps: Steps) -> Exception:
    problem, relations = point.problem, whitening(point.objective.points)[1]
    if problem.free_decays:
        return undetermined_decay(problem)
    changes = problem.model.select(steps.gauges)
    moved = problem.values[problem.free] - first.values[problem.free]
    drift = relations @ np.linalg.lstsq(changes @ relations, changes @ moved)[0]
    if steps.length(problem, drift) > 4:
        return unbounded(problem, drift, changes)
    relation, _ = describe(problem, simplest_relation(relations, changes), changes)
    return NoEstimateError(
        f"{relation} has the observed value in every simulated graph, so the data say nothing "
        "about it. Either the constraints fix it or it is as extreme as it can be. Drop one of "
        "these terms."
    )


def degenerate(escaped: Problem, reached: CompactGraph, good: Point | None) -> Exception:
    """The error for chains that left for graphs like `reached`, though not at `good`."""
    if cause := divergence(escaped.model):
        return lawless_estimate(cause)
    stable = (good.problem.model, good.whole.trace.mean(axis=(0, 1))) if good else None
    return ran_away(escaped.model, reached, stable)


def lawless_estimate(cause: str) -> NoEstimateError:
    """The error for data that call for coefficients at which there is no law."""
    return NoEstimateError(
        f"No estimate exists. The data call for coefficients at which the model has no law: {cause}"
    )


def at_an_extreme() -> ConvergenceError:
    """The error for a search that kept returning from graphs at one extreme."""
    return ConvergenceError(
        "The estimate did not converge: the observed network is so near an extreme of the "
        "statistics that the search kept passing it. Use fewer terms, or method='bayes'."
    )


def unsettled(good: Point, time: float) -> Exception:
    """The error for a search that ended at `good`, with this autocorrelation time."""
    problem, sample = good.problem, good.whole
    gaps = good.misses
    modes = second_mode(problem.model, sample.edge_counts, np.exp(sample.log_weights))
    return ConvergenceError(
        f"The estimate did not converge. Simulated graphs miss the observed "
        f"{problem.free_names[gaps.argmax()]} by {gaps.max():.2g} standard deviations, and "
        f"chains take about {time:,.0f} sweeps to forget where they were. "
        + (modes or "The model may be close to degenerate: use smaller decays, or taper=2.")
    )
