"""The equilibrium of dependent dyads, by Newton's method on long runs of the process.

The Jacobian is not a covariance here. One network's stands in for it at first, and near the root
it is measured by running the process at coefficients on either side.
"""

import math

import attrs
import numpy as np

from ergm.diagnostics.degeneracy import edge_ceiling
from ergm.errors import ConvergenceError, DegeneracyError
from ergm.inference.problem import Estimate, Problem
from ergm.inference.summaries.moments import Moments, covariance_of, no_process
from ergm.runtime import threads
from ergm.runtime.resources import Resources
from ergm.runtime.streams import Random, split
from ergm.samplers.convergence import effective_size
from ergm.samplers.evolving.chain import TransitionChain
from ergm.samplers.evolving.law import Law
from ergm.samplers.evolving.lengths import measure
from ergm.samplers.evolving.monitor import Follower
from ergm.samplers.evolving.runs import Stepper

# Effective sizes, as (aim, least): on the way, on each side for the Jacobian, nearby and at last.
_APPROACH, _SIDE, _NEAR, _FINAL = (40, 15), (70, 25), (150, 40), (600, 130)
_EDGES_FOR_THE_AIM = 600
# How far the sides lie, in standard errors; and the longest last step, in Monte Carlo errors.
_REACH, _LAST_STEP = 1.5, 5.0
# The share by which noise and curvature may put the Jacobian off, and so the last step.
_SLOPE_ERROR = 0.2
_LONGEST_STEP = 1.0  # In log-odds of a dyad.
_APPROACHES, _ROUNDS, _MOST_ROWS = 12, 10, 4096


@attrs.frozen(eq=False)
class _Look:
    """The residuals at some coefficients, with covariances and a trace of the statistics."""

    residuals: np.ndarray
    #: That of the residuals in one network, and that of their Monte Carlo error.
    spread: np.ndarray
    noise: np.ndarray
    #: The Jacobian if the equilibrium were an ERGM.
    rough: np.ndarray
    trace: np.ndarray

    @property
    def distance(self) -> float:
        return float(np.abs(self.misses).max())

    @property
    def misses(self) -> np.ndarray:
        return self.residuals / np.sqrt(self.spread.diagonal()).clip(1e-100)


class _Runs:
    """Runs of the process that go on as its coefficients change."""

    def __init__(
        self, problem: Problem, moments: Moments, edges: np.ndarray, resources: Resources
    ) -> None:
        self.problem, self.moments, self.resources = problem, moments, resources
        parts, network = moments.parts, moments.terms.network
        self._law = Law.of(
            parts.terms_on(network), parts.coefficients(problem.values, 0), moments.space
        )
        chains = [
            TransitionChain(self._law, edges, Random.seeded_by(x))
            for x in split(resources.rng, resources.chains)
        ]
        rows = moments.terms.change_statistics(edges, edges)
        #: Some changes, by which steps are measured.
        self.gauges = moments.some_changes(edges)[:, moments.free]
        keeping = moments.log_odds(rows, problem.values)[1]
        #: The steps between independent networks.
        self.time = 2 * np.nanmax(
            [1, *moments.durations, 1 + math.exp(min(np.median([*keeping, 0]), 14))]
        )
        self._share = _EDGES_FOR_THE_AIM / max(len(edges), _EDGES_FOR_THE_AIM)
        self._ceiling = edge_ceiling(attrs.evolve(moments.space, network=network.having(edges)))
        threads.interruptibly(lambda: measure(chains[0], 1000 * self.time))
        self.steppers = [Stepper(each, chains[0].tuning, int(1000 * self.time)) for each in chains]
        self._followers = [Follower(moments.terms, edges) for _ in chains]

    def look(self, values: np.ndarray, sizes: tuple[int, int], stage: str) -> _Look:
        """Run at these free coefficients, for about one of these effective sizes."""
        law = self._law.at(self.moments.parts.coefficients(self.problem.at(values).values, 0))
        burn_in = math.ceil(2 * self.time)
        steps = (
            math.ceil(max(sizes[0] * self._share, sizes[1]) * self.time / len(self.steppers)) + 8
        )
        self.resources.progress.stage(stage, (burn_in + steps) * len(self.steppers))

        def run(number: int) -> np.ndarray:
            stepper, rows = self.steppers[number], []
            stepper.chain.follow(law)
            for toggles in stepper.advance(burn_in + steps):
                rows.append(self._followers[number].follow(toggles))
                self.resources.progress.advance(len(toggles.counts))
                if (edges := stepper.chain.graph.edge_count) > self._ceiling:
                    raise DegeneracyError(
                        f"The process is degenerate: near the targets it runs away to {edges:,} "
                        "edges. Replace triangles and stars by gwesp and gwdegree."
                    )
            return np.concatenate(rows)[burn_in - 1 :]

        traces = np.array(threads.run_each(run, range(len(self.steppers)), self.resources.workers))
        return self._summary(traces[:, :-1, 1], traces[:, :-1, 1] - traces[:, 1:, 0])

    def _summary(self, held: np.ndarray, lost: np.ndarray) -> _Look:
        moments, free = self.moments, self.moments.free
        means, losses, lasting = (
            held.mean(axis=(0, 1)),
            lost.mean(axis=(0, 1)),
            moments.lasting[free],
        )
        residuals = moments.residuals(means, losses)
        sizes = (means - moments.terms.evaluate(moments.space.fixed_edges))[free].clip(1e-12)
        losses, gaps = losses[free].clip(1e-12), (held - means)[..., free]
        # How each step pulls each residual.
        pulls = np.where(lasting, lost[..., free] / losses - 1 - gaps / sizes, gaps)
        both = np.cov(np.concatenate([pulls, gaps], axis=2).reshape(-1, 2 * free.sum()).T)
        (within, _), (_, among) = (np.hsplit(half, 2) for half in np.vsplit(both, 2))
        scales = np.where(lasting, np.sqrt(losses / sizes), 1)
        spread = within * np.outer(scales, scales) * np.equal.outer(lasting, lasting)
        rough = np.where(
            lasting[:, None],
            -within * losses * lasting,
            among * np.where(lasting, 1 - losses / sizes, 1),
        )
        # Means of blocks keep the error of a long trace, at less cost.
        block = -(-pulls.shape[1] // _MOST_ROWS)
        blocks = (
            pulls[:, : pulls.shape[1] // block * block]
            .reshape(len(pulls), -1, block, free.sum())
            .mean(axis=2)
        )
        errors = blocks.std(axis=(0, 1)) / np.sqrt(effective_size(blocks))
        spreads = np.sqrt(spread.diagonal()).clip(1e-100)
        noise = spread * np.outer(errors / spreads, errors / spreads)
        if held.shape[1] > 20 * self.time:
            slowest = (blocks[..., 0].size * block / effective_size(blocks)[~lasting]).max()
            self.time = max(self.time, min(slowest / 1.5, 2 * self.time))
        return _Look(residuals, spread, noise, rough * moments.signs[free], held[:, ::block])

    def newton(self, jacobian: np.ndarray, look: _Look) -> tuple[np.ndarray, np.ndarray]:
        """The step to the root and its Monte Carlo error, which leave known coefficients alone."""
        moving = ~self.moments.known[self.moments.free]
        inverse, among = np.zeros(jacobian.shape), np.ix_(moving, moving)
        inverse[among] = np.linalg.inv(jacobian[among])
        return -inverse @ look.residuals, np.sqrt((inverse @ look.noise @ inverse.T).diagonal())

    def limited(self, step: np.ndarray) -> np.ndarray:
        """The step, shortened so that it moves no tie's log-odds far."""
        return step / max(1.0, np.abs(self.gauges @ step).max(initial=0) / _LONGEST_STEP)


def solve_by_simulation(
    problem: Problem, moments: Moments, edges: np.ndarray, resources: Resources
) -> tuple[Estimate, np.ndarray]:
    """The root of the equations from a first guess and a typical graph, and another such graph."""
    runs, values = _Runs(problem, moments, edges, resources), problem.values[problem.free]
    try:
        for _ in range(_APPROACHES):
            look = runs.look(values, _APPROACH, "Approaching the equilibrium")
            problem.log.note(problem.at(values), "approach", look.distance)
            step, _ = runs.newton(jacobian := look.rough, look)
            values = values + 0.8 * runs.limited(step)
            if look.distance < 1 and _in_errors(step, jacobian, look) < 1:
                break
        travelled, size = math.inf, _NEAR
        for _ in range(_ROUNDS):
            if travelled > _REACH / 2:
                jacobian, travelled = _measured_jacobian(runs, values, jacobian, look), 0.0
            look = runs.look(values, size, "Refining the equilibrium")
            step, errors = runs.newton(jacobian, look)
            values, length = values + runs.limited(step), _in_errors(step, jacobian, look)
            is_last = (
                size == _FINAL and look.distance < 1 and (abs(step) <= _LAST_STEP * errors).all()
            )
            problem.log.note(problem.at(values), "converge" if is_last else "step", look.distance)
            if is_last:
                estimate = Estimate(
                    problem.at(values),
                    "the simulated equilibrium of the process",
                    covariance_of(jacobian, look.spread),
                    monte_carlo_errors=np.hypot(errors, _SLOPE_ERROR * step),
                    trace=look.trace,
                )
                return estimate, runs.steppers[0].chain.edges()
            travelled, size = travelled + length, _FINAL if length < _REACH / 2 else _NEAR
    except np.linalg.LinAlgError:
        raise no_process(moments, look.misses) from None
    if look.distance > 1:
        raise no_process(moments, look.misses)
    raise ConvergenceError(
        "The estimate did not settle: the targets hardly determine some coefficients of the "
        "process. Use fewer terms, or longer durations."
    )


def _in_errors(step: np.ndarray, jacobian: np.ndarray, look: _Look) -> float:
    """The most that a step moves a coefficient, in its standard errors."""
    return float(np.abs(step / np.sqrt(covariance_of(jacobian, look.spread).diagonal())).max())


def _measured_jacobian(
    runs: _Runs, values: np.ndarray, jacobian: np.ndarray, look: _Look
) -> np.ndarray:
    """The Jacobian by central differences, along the axes that an earlier one gives."""
    axes = np.linalg.cholesky(covariance_of(jacobian, look.spread)).T
    steps = np.array([runs.limited(_REACH * axis) for axis in axes])
    above, below = (
        np.array([runs.look(values + x, _SIDE, "Measuring the slopes").residuals for x in side])
        for side in (steps, -steps)
    )
    return np.linalg.solve(steps, (above - below) / 2).T
