"""How much to sample, and when to stop."""

import math

import attrs
import numpy as np

from ergm.inference.mcmle.point import Point
from ergm.inference.problem import Problem
from ergm.network.space import SampleSpace
from ergm.samplers.convergence import r_hat
from ergm.samplers.running.persistent import PersistentChains


@attrs.frozen
class Budget:
    """The search's aims and limits. Work is in units of `Chain.sweep_cost`."""

    #: Monte Carlo errors, in standard errors: the aim, and what will do where chains are slow.
    aimed_error: float = 0.03
    most_error: float = 0.09
    #: The most error in the variance of a coefficient, as a share of it.
    variance_error: float = 0.3
    work_for_the_aim: float = 5e7
    #: With a longer autocorrelation time than this, samples are smaller.
    time_for_the_aim: float = 40.0
    #: Control variates may meet the aim sooner, but the standard errors need this effective size.
    size_with_controls: float = 300
    #: In larger networks the last step is too long for them, as they know only where it began.
    sweep_cost_for_controls: float = 2000
    #: A little is spent even where less would do.
    work_while_searching: float = 1e4
    work_at_the_end: float = 2e4
    work_at_once: float = 4e6
    work_in_all: float = 2e8
    least_work_in_all: float = 1.5e7
    work_per_dyad: float = 1e5
    sweeps_in_all: int = 50_000
    #: With a longer autocorrelation time, stochastic approximation is the quicker way to get close.
    slow_time: float = 20.0
    rounds: int = 60
    runaways: int = 5
    last_decay_step: float = 0.05

    def on(self, space: SampleSpace) -> Budget:
        """The budget for a space. A search among few graphs that takes long will never end."""
        work = min(
            self.work_in_all, max(self.least_work_in_all, self.work_per_dyad * space.free_count)
        )
        return attrs.evolve(
            self, work_in_all=work, work_for_the_aim=min(self.work_for_the_aim, work / 4)
        )

    def relaxed(self, factor: float) -> Budget:
        """The budget where the standard errors will be so many times those of one network.

        They still rest on the last sample, so that may not become small.
        """
        return attrs.evolve(self, aimed_error=min(factor, 2) * self.aimed_error)

    def is_spent(self, chains: PersistentChains) -> bool:
        """Whether the search must end."""
        sweep_cost = max(len(chains.space.network.edges), chains.space.network.n)
        return chains.work > max(self.work_in_all, self.sweeps_in_all * sweep_cost)

    def first_size(self, problem: Problem, chains: PersistentChains) -> float:
        """The effective size of a sample that only shows the way."""
        size = (30 + 4 * problem.free.sum()) * max(0.4, min(1, self.time_for_the_aim / chains.time))
        return max(size, chains.affordable(self.work_while_searching))

    def shows_the_way(self, point: Point, chains: PersistentChains) -> bool:
        """Whether slow chains already miss the data by more than their noise."""
        noise = chains.effective_size**-0.5
        return chains.time > self.slow_time and point.misses.max(initial=0) > min(1, 3.5 * noise)

    def least_work(self, problem: Problem) -> float:
        """The least work on the last sample."""
        return self.work_at_the_end

    def is_near(self, point: Point, refined: bool, chains: PersistentChains) -> bool:
        """Whether more draws at `point` could give the estimate. `refined` samples ask more."""
        # The expansion in a decay also needs its term's weight to be nearly right.
        overlap = 0.9 if refined and (point.problem.decay_flags & ~point.held).any() else 0.6
        # Noise alone costs this much, and a new sample would have as much of it.
        overlap *= math.exp(-min(len(point.held) / chains.effective_size, 1))
        if not point.reaches_maximum(overlap):
            return False
        moves = np.abs(point.step[point.problem.decay_flags])
        return bool((moves <= (self.last_decay_step if refined else 0.2)).all())

    def controls_pay(self, point: Point, chains: PersistentChains) -> bool:
        """Whether the last sample should have control variates.

        They miss slow swings. Sampled ones tell too little of dyad-independent statistics.
        """
        if point.problem.free_decays:
            return False  # The noise in their curvature would remain, unseen.
        exact = all(chain.has_exact_controls for chain in chains.ensemble.chains)
        small = chains.ensemble.sweep_cost < self.sweep_cost_for_controls
        return exact and small and chains.time < self.time_for_the_aim

    def next_size(self, point: Point, size: float, chains: PersistentChains) -> float | None:
        """The effective size to reach after `size`, which is 0 at first; None if that will do."""
        assert point.maximum.covariance is not None
        work = self.work_for_the_aim * min(1.0, self.time_for_the_aim / chains.time) ** 2
        aim = float(np.clip(chains.affordable(work) ** -0.5, self.aimed_error, self.most_error))
        if not size:
            # Coefficients mostly mix faster than the slowest statistic, which sets this size.
            wanted = 0.4 / aim**2 / point.overlap(point.maximum.step)
            wanted = (
                min(wanted, self.size_with_controls) if self.controls_pay(point, chains) else wanted
            )
            wanted = max(wanted, 10 * len(point.held))
            # A longer sample may show a longer time, and so a looser aim.
            wanted = min(
                wanted, max(0.6 / self.most_error**2, chains.affordable(self.work_at_once))
            )
            return max(wanted, chains.affordable(self.least_work(point.problem)))
        spreads = np.sqrt(np.diag(point.maximum.covariance)[~point.held])
        worst = np.max(point.errors[~point.held] / spreads, initial=0)
        if not point.problem.observation.gives_statistics:
            # Otherwise noise could pass for the curvature of a likelihood that has no maximum.
            share = np.max(point.variance_errors[~point.held] / spreads**2, initial=0)
            worst = max(worst, aim * share / self.variance_error)
        columns = point.problem.model.select(point.whole.trace)[..., point.limits == 0]
        if worst < aim and r_hat(columns).max(initial=1) < 1.05:
            return None
        return size * float(np.clip(1.1 * (worst / aim) ** 2, 1.3, 4))
