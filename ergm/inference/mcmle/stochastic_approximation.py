"""Stochastic approximation with persistent chains, which brings a large fit close to its end.

In a large network the first guess can be hundreds of standard errors off, and a chain at fixed
coefficients drifts far from the data before it has measured anything. Here the coefficients
change after every sweep, so as to hold the chain's statistics at the observed ones. Their
average is then near the estimate (Robbins and Monro, 1951; Polyak and Juditsky, 1992).

A change of the coefficients sets the statistics moving at a rate that the observed edges'
change statistics foretell. So the gains need no tuning, and no covariance has to be estimated.
"""

import math
from collections.abc import Callable

import attrs
import numpy as np

from ergm.diagnostics.degeneracy import edge_ceiling, trapped
from ergm.diagnostics.rivals import bounded
from ergm.inference.mcmle.start import Start
from ergm.inference.problem import Problem
from ergm.models.base import ERGM
from ergm.models.bound import at_parameters
from ergm.runtime.resources import Resources
from ergm.samplers.base import Chain
from ergm.samplers.convergence import drifting
from ergm.samplers.phases.search import candidates
from ergm.samplers.running.ensemble import Ensemble
from ergm.samplers.running.jobs import CoefficientChain
from ergm.samplers.running.runner import Runaway
from ergm.samplers.toggling.metropolis import Metropolis

# The gap between the statistics and their target pushes the coefficients at once, which damps
# oscillation, and moves them for good. A sweep closes about as much of the gap as a unit push asks.
_PUSH, _MOVE = 0.6, 0.35
_LONGEST_PUSH = 0.5  # In log-odds of a dyad.
_FIRST_WINDOW, _MOST_WINDOWS = 16, 10
_AVERAGED_SWEEPS_PER_COEFFICIENT = 24


def approximate(start: Start, resources: Resources, check: bool = True) -> Start:
    """A better guess, with graphs that are typical of it. Decays stay where they are.

    With `check`, it refuses a plainly degenerate model, which pays before a long search.
    """
    guess = start.guess
    free = guess.free.copy()
    free[guess.free_decays] = False
    problem = attrs.evolve(guess, free=free)
    model, space = problem.model, problem.space
    if not free.any():
        return start
    matching = problem.observation.chains(resources)
    matching.restart([start.graph])
    matching.move_to(model)
    job = _Approximation(
        model.columns,
        model.select(matching.sample(20, model.select, rounds=1).trace.mean(axis=(0, 1))),
        start.objective.gains(problem.values[free]) / (2 if space.has_one_size else 1),
        start.gauges[:, model.columns],
    )
    ensemble = Ensemble(model, job, [start.graph] * resources.chains, resources)
    ensemble.ceiling = edge_ceiling(space)

    def coefficients(sweeps: float) -> np.ndarray:
        ensemble.tune()
        counts = [math.ceil(sweeps)] * resources.chains
        batches = ensemble.run(counts, 1, "statistics", "Approaching the estimate")
        return np.array([batch.statistics for batch in batches])

    try:
        for window in range(_MOST_WINDOWS):
            if settled := not drifting(coefficients(_FIRST_WINDOW * 1.4**window)):
                break
        sweeps = max(4, _AVERAGED_SWEEPS_PER_COEFFICIENT * free.sum() / resources.chains)
        average = coefficients(max(sweeps, _FIRST_WINDOW * 1.4**window)).mean(axis=(0, 1))
    except Runaway:
        return start
    problem.log.note(problem.at(average), "approach")
    if check and settled and not guess.free_decays:
        _refuse_if_trapped(problem.at(average), start, resources.rng)
    guess = attrs.evolve(problem.at(average), free=guess.free)
    typical = [chain.graphs.snapshot() for chain in ensemble.chains]
    return attrs.evolve(start, guess=guess, typical=typical, is_close=True)


def _refuse_if_trapped(problem: Problem, start: Start, rng: np.random.Generator) -> None:
    """This holds even a degenerate model in place. Catch the plain cases before the long part.

    The log-likelihood and standard errors are not known yet, so these stand in generously.
    """
    model, objective = problem.model, start.objective
    pseudo = objective.evaluate(objective.points, problem.values[problem.free])[0]
    for guess in (
        candidates(model, model.network.edges, rng) if model.space.dyad_independent else ()
    ):
        gap = model.select((rival := bounded(model, guess, 3 * pseudo)).gap)
        if rival.log_weight > 10 * math.sqrt(
            gap @ objective.gains(problem.values[problem.free]) @ gap
        ):
            raise trapped(model, rival)


@attrs.frozen(eq=False)
class _Approximation:
    """The job. Its chains record their coefficients."""

    columns: np.ndarray
    target: np.ndarray
    gains: np.ndarray
    #: Rows of change statistics, by which pushes are measured.
    gauges: np.ndarray

    def prepare(self, model: ERGM) -> Callable[..., CoefficientChain]:
        start = Metropolis().prepare(model)
        return lambda initial, rng: _ApproximatingChain(model, self, start(initial, rng))


class _ApproximatingChain(CoefficientChain):
    remembered = "center", "pushes", "gain"

    def __init__(self, model: ERGM, job: _Approximation, graphs: Chain) -> None:
        self.model, self.job, self.graphs = model, job, graphs
        self.center = model.parameters[job.columns]
        # The last two pushes. Their mean cannot feed a swing from each sweep to the next.
        self.pushes, self.gain = np.zeros((2, len(job.columns))), 1.0

    def step(self) -> tuple[np.ndarray, float]:
        job, parameters = self.job, self.model.parameters.copy()
        parameters[job.columns] = applied = self.center + _PUSH * self.pushes.mean(axis=0)
        self.graphs.retarget(at_parameters(self.model, parameters))
        batch = self.graphs.trace(1, 1)
        gap = job.target - batch.statistics[0, job.columns]
        push = self.gain * job.gains @ gap
        excess = _PUSH * np.abs(job.gauges @ push).max() / _LONGEST_PUSH
        if excess > 0.5 and gap @ self.pushes[0] < 0:
            # Long pushes back and forth show that the chain answers faster than foretold.
            self.gain = 0.8 * self.gain
        self.pushes = np.array([push / max(1.0, excess), self.pushes[0]])
        self.center = self.center + _MOVE * self.pushes[0]
        return applied, batch.edge_counts[0]
