"""Whether an estimate exists: collinear terms, boundary statistics and separation."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from ergm.errors import InputError, NoEstimateError, listing
from ergm.inference.problem import Problem
from ergm.inference.uninformed import Uninformed, scope_of
from ergm.models.objective import Maximum, Objective, whitening


def refuse_collinear(problem: Problem, points: np.ndarray) -> None:
    """Raise if some combination of the free terms is zero on all `points`."""
    _, relations = whitening(points)
    if not relations.shape[1]:
        return
    if (constant := ~points.any(axis=0)).any():
        raise Uninformed.of(problem, constant)
    relation, _ = describe(problem, simplest_relation(relations, points), points)
    raise NoEstimateError(
        f"{relation} is the same {scope_of(problem).partition(' of these')[0]}, so these terms are "
        "collinear and their coefficients cannot be told apart. Drop one."
        + "".join(f" {note}" for note in problem.notes)
    )


def fix_boundaries(
    problem: Problem,
    objective_of: Callable[[Problem], Objective],
    confirmed: Callable[[Problem, np.ndarray], bool] | None = None,
) -> Problem:
    """Give an infinite coefficient to each statistic that is as small or large as it can be.

    An objective that has not seen all graphs only suggests a boundary; `confirmed` decides.
    """
    while True:
        objective = objective_of(problem)
        signs = np.zeros(objective.points.shape[1])
        for index, column in enumerate(objective.points.T):
            for sign in -1, 1:
                direction = sign * np.eye(1, len(signs), index)[0]
                if objective.rises_forever(sign * column) and (
                    confirmed(problem, direction) if confirmed else column.any()
                ):
                    signs[index] += sign  # A statistic at both its limits is constant.
        if not signs.any():
            return problem
        problem = onto_face(problem, signs, objective_of)


def onto_face(
    problem: Problem, signs: np.ndarray, objective_of: Callable[[Problem], Objective]
) -> Problem:
    """As `at_infinity`, but raise if the new infinities would undo the earlier ones."""
    objective, fixed = objective_of(problem), at_infinity(problem, signs)
    size = objective.size_on_faces(signs)
    with suppress(InputError):
        if problem.space.has_one_size or objective_of(fixed).size == size:
            return fixed
    earlier = np.array(problem.specification.names)[np.isinf(problem.values)].tolist()
    raise unbounded(problem, signs, objective.points, earlier)


def at_infinity(problem: Problem, signs: np.ndarray) -> Problem:
    """The problem with each free coefficient that has a sign fixed at that infinity."""
    observation, names = problem.observation, problem.free_names
    observed = problem.model.select(observation.statistics(problem.model))
    for index in np.flatnonzero(signs)[::-1]:
        limit, size = signs[index] * np.inf, "large" if signs[index] > 0 else "small"
        cause = f"is {observed[index]:g} {observation.where},"
        if not problem.observation.gives_statistics:
            cause = "fits the observed dyads best when it is"
        note = f"as {size} as it can be, so its coefficient is {limit:+} and has no standard error."
        problem = problem.fixing(int(index), limit, f"{names[index]} {cause} {note}")
    return problem


def escape(objective: Objective, maximum: Maximum) -> np.ndarray | None:
    """A direction, over as few terms as possible, in which the objective rises for ever."""

    def rises(maximum: Maximum) -> bool:
        heights = objective.points @ maximum.heading
        moving = maximum.covariance is None and np.abs(heights).max(initial=0) > 0.05
        return bool(moving and objective.rises_forever(heights))

    if not rises(maximum):
        return None
    held = np.zeros(len(maximum.step), bool)
    for index in reversed(range(len(held))):
        held[index] = True
        if rises(fewer := objective.maximum(held)):
            maximum = fewer
        else:
            held[index] = False
    return maximum.heading


def unbounded(
    problem: Problem, direction: np.ndarray, points: np.ndarray, given: Sequence[str] = ()
) -> NoEstimateError:
    """The error for a likelihood that keeps rising along `direction`."""
    combination, count = describe(problem, direction, points)
    baseline = " If a term leaves out a level or cell without ties, have it leave out another."
    return NoEstimateError(
        f"No finite maximum-likelihood estimate exists: {problem.observation.where}, {combination} "
        f"is as large as it can be{f' given {listing(given)}' * bool(given)}, so the likelihood "
        "keeps rising as the coefficients go to infinity. Drop or merge one of these terms, or fix "
        f"its coefficient with offset().{baseline * (count > 2)}"
    )


def describe(problem: Problem, direction: np.ndarray, points: np.ndarray) -> tuple[str, int]:
    """Write a combination of the free terms as a formula, and count the terms in it."""
    involved = involved_in(direction, points)
    factors = direction[involved] / np.abs(direction[involved]).min()
    text = ""
    for index, factor in sorted(zip(involved, factors), key=lambda pair: pair[1] < 0):
        size = f"{abs(factor):.4g} × ".removeprefix("1 × ")
        text += f" {'-' if factor < 0 else '+'} {size}{problem.free_names[index]}"
    return text.removeprefix(" +").strip(), len(involved)


def involved_in(direction: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The free terms that have a real part in a combination."""
    effects = np.abs(direction) * _sizes(points)
    return np.flatnonzero(effects > 1e-3 * effects.max())


def _sizes(points: np.ndarray) -> np.ndarray:
    sizes = np.abs(points).max(axis=0, initial=0)
    return np.where(sizes > 0, sizes, 1.0)


def simplest_relation(relations: np.ndarray, points: np.ndarray) -> np.ndarray:
    """One relation among as few terms as elimination finds, with a positive lead."""
    sizes = _sizes(points)
    rows = list(relations.T * sizes)
    while len(rows) > 1:
        pivot = rows.pop()
        place = np.abs(pivot).argmax()
        rows = [row - pivot * row[place] / pivot[place] for row in rows]
    lead = rows[0][np.abs(rows[0]) > 1e-3 * np.abs(rows[0]).max()][0]
    return rows[0] / sizes * np.sign(lead)
