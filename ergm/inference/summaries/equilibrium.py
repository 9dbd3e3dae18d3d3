"""The process whose equilibrium has given mean statistics and mean durations of ties.

The duration of what a statistic counts is its mean value over the mean of what a step takes from
it. The search starts at the usual shortcut: the fit of one network to the targets, less the log of
the duration.
"""

import math
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.inference.problem import Estimate, Problem
from ergm.inference.summaries.moments import Moments
from ergm.inference.summaries.simulated import solve_by_simulation
from ergm.inference.summaries.stationary import has_closed_form, solve_exactly
from ergm.inference.summaries.targets import Solver, Targets, listed
from ergm.models.base import ERGM
from ergm.models.specification import Specification
from ergm.models.temporal import wave_after
from ergm.network.network import Network
from ergm.network.past import Past
from ergm.numerics import expit
from ergm.reporting.tables import Row
from ergm.runtime.resources import Resources
from ergm.samplers.annealing import finite_values, read_targets
from ergm.samplers.evolving.evolve import require_single_changes
from ergm.samplers.sample import sample
from ergm.statistics.operators import GivenOffset

_LONGEST_DURATION = 1e6


@attrs.frozen(eq=False, slots=False)
class Equilibrium(Targets):
    """For each coefficient of formation a mean in `values`, and for each other a duration.

    The means are those of the graph that was given, if it `keeps_graph`.
    """

    durations: np.ndarray
    keeps_graph: bool

    def named_targets(self, model: ERGM) -> dict[str, float]:
        return {name.partition("~")[2]: x for name, x in super().named_targets(model).items()}

    def rows(self) -> list[Row]:
        return [*super().rows(), ("Durations", listed(self.durations[~np.isnan(self.durations)]))]

    def solve(self, solver: Solver, problem: Problem, resources: Resources) -> Estimate:
        moments = Moments.of(problem, self.values, self.durations)
        static, columns = _static_problem(problem, moments)
        shortcut = static.observation.solve(solver, static, resources)
        problem = _from_shortcut(problem, moments, shortcut.problem, columns)
        moments = Moments.of(problem, self.values, self.durations)
        edges = shortcut.problem.space.network.edges
        if shortcut.problem.model.dyad_independent:
            edges = sample(shortcut.problem.model, **resources.options).compact_graphs[0].edges()
        problem = moments.first_guess(problem, edges)
        if has_closed_form(moments):
            estimate = solve_exactly(problem, moments, resources)
        else:
            estimate, edges = solve_by_simulation(problem, moments, edges, resources)
        return estimate if self.keeps_graph else self._at(estimate, moments, edges, resources.rng)

    def _at(
        self, estimate: Estimate, moments: Moments, edges: np.ndarray, rng: np.random.Generator
    ) -> Estimate:
        """The estimate with a typical graph, whose ties have typical ages, as the model's start."""
        problem = estimate.problem
        log_odds = moments.log_odds(moments.terms.change_statistics(edges, edges), problem.values)[
            1
        ]
        ages = rng.geometric(expit(-log_odds).clip(1 / _LONGEST_DURATION, 1)).astype(float)
        network = attrs.evolve(problem.space.network.having(edges), past=Past(edges, ages=ages))
        moved = problem.specification.on(network)
        observation = attrs.evolve(self, space=moved.space)
        return attrs.evolve(
            estimate, problem=attrs.evolve(problem, specification=moved, observation=observation)
        )


class _Start(Targets):
    """Targets whose fit only starts a search."""

    imprecision = math.inf


def equilibrium_problem(
    network: Network, statistics: Any, constraints: Any, offsets: Any, targets: Any, duration: Any
) -> Problem:
    """The problem of fitting a process on the nodes of a network."""
    if network.past is not None:
        raise InputError(
            "A series shows how long its ties last. Leave out targets and duration, or pass only "
            "one wave."
        )
    network = network if targets is None else network.having(network.edges)
    problem = Problem.of(Specification(wave_after(network), statistics, constraints), offsets)
    read_targets(np.zeros((~problem.offsets).sum()), problem.specification, problem.offsets)
    require_single_changes(problem.model)
    means, durations = np.full((2, len(problem.values)), np.nan)
    moments = Moments.of(problem, means, durations)
    names = np.array([name for part in moments.terms.parts for name in part.names])
    forming, lasting = moments.forming, moments.lasting
    if not forming.any() or lasting.any() == (duration is None):
        raise InputError(
            "A process in equilibrium needs terms to estimate in Form, for the targets, and in "
            "Persist or Diss, for the duration: Form(~edges) + Persist(~edges) with duration=50."
        )
    means[forming] = moments.terms.observed[forming]
    if targets is not None:
        means[forming] = finite_values(targets, names[forming].tolist(), "targets")
    if duration is not None:
        given = np.full(lasting.sum(), duration) if np.isscalar(duration) else duration
        durations[lasting] = found = finite_values(given, names[lasting].tolist(), "durations")
        if not ((found >= 1) & (found <= _LONGEST_DURATION)).all():
            raise InputError(
                f"A duration is a mean number of steps, from 1 to {_LONGEST_DURATION:,.0f}, unlike "
                f"{listing(found.tolist())}. Use steps of another length."
            )
    observation = Equilibrium(problem.space, means, durations, targets is None)
    return attrs.evolve(problem, observation=observation)


def _static_problem(problem: Problem, moments: Moments) -> tuple[Problem, np.ndarray]:
    """The fit of one network to the targets, and the place of each of its coefficients here."""
    statistics, places = [], list[int]()
    for statistic, place in zip(moments.terms.statistics, moments.terms.slices):
        if moments.forms[place].any():
            is_offset = problem.offsets[place].any()
            values = problem.values[place] * moments.signs[place]
            statistics.append(GivenOffset(statistic, values) if is_offset else statistic)
            places += range(place.start, place.stop)
    network, columns = moments.terms.network, np.array(places)
    static = Problem.of(Specification(network, statistics, problem.specification.constraints))
    return attrs.evolve(static, observation=_Start(static.space, moments.means[columns])), columns


def _from_shortcut(
    problem: Problem, moments: Moments, shortcut: Problem, columns: np.ndarray
) -> Problem:
    """The problem with the shortcut's coefficients, fixed where those are or where no tie lasts."""
    values, free, notes = problem.values.copy(), problem.free.copy(), list(shortcut.notes)
    values[columns], free[columns] = shortcut.values * moments.signs[columns], shortcut.free
    for place in np.flatnonzero(moments.durations == 1):
        values[place], free[place] = -math.inf * moments.signs[place], False
        name = problem.specification.names[place]
        notes.append(f"With a duration of 1 no tie lasts, so {name} is {values[place]:+}.")
    uninformed = frozenset(columns[list(shortcut.uninformed)].tolist())
    return attrs.evolve(
        problem, values=values, free=free, notes=tuple(notes), uninformed=uninformed
    )
