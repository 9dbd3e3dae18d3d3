"""Monte Carlo maximum likelihood (Geyer and Thompson, 1992): sample, step or retreat, stop."""

import attrs

from ergm.diagnostics.degeneracy import FEW_DYADS
from ergm.inference.exact.estimators import undetermined_decay
from ergm.inference.exact.existence import at_infinity
from ergm.inference.exact.extremes import is_passed
from ergm.inference.mcmle import decays, failures
from ergm.inference.mcmle.budget import Budget
from ergm.inference.mcmle.point import Point
from ergm.inference.mcmle.start import Start, step_gauges
from ergm.inference.mcmle.steps import Steps, is_astray, overshoot
from ergm.inference.mcmle.stochastic_approximation import approximate
from ergm.inference.problem import Estimate, Problem
from ergm.network.compact import CompactGraph
from ergm.samplers.running.persistent import PersistentChains
from ergm.samplers.running.runner import Runaway


class Search:
    """The search for the estimate, with `chains` over all graphs."""

    def __init__(
        self, start: Start, chains: PersistentChains, budget: Budget, steps: type[Steps] = Steps
    ) -> None:
        self.start, self.chains, self.budget = start, chains, budget
        self.steps = steps(start.gauges)
        self.matching = start.guess.observation.chains(chains.resources)
        #: Where chains left the observed network's phase, and a graph that they reached.
        self.escapes: list[tuple[Problem, CompactGraph]] = []
        self.runaways = 0.0
        self.times: list[float] = []
        #: The decays that may not be let go again.
        self.released = start.guess.pinned
        self.visited: list[Point] = []
        chains.most_work = self.matching.most_work = min(chains.most_work, budget.work_in_all / 4)
        self._restart(start.typical)

    def run(self) -> Estimate:
        """The estimate, still without its log-likelihood."""
        problem = self.start.guess
        for number in range(1, self.budget.rounds + 1):
            spent = self.visited and self.budget.is_spent(self.chains)
            if spent or self.runaways > self.budget.runaways:
                break
            try:
                outcome = self._round(problem, number)
            except Runaway:
                problem.log.note(problem, "runaway")
                self._escaped(problem)
                self.runaways += 1 if self.good else 0.5
                outcome = self._retreat(problem, 0.5)
            if isinstance(outcome, Estimate):
                return outcome
            problem = outcome
        if self.good is None and not self.escapes:
            raise failures.at_an_extreme()
        if len(self.escapes) > 2 or self.good is None:
            raise failures.degenerate(*self.escapes[: self.budget.runaways][-1], self.good)
        if problem.free_decays and not self.budget.is_spent(self.chains):
            raise undetermined_decay(self.good.problem)
        raise failures.unsettled(self.good, self.chains.time)

    @property
    def good(self) -> Point | None:
        """The last point that was accepted."""
        return self.visited[-1] if self.visited else None

    def _round(self, problem: Problem, number: int) -> Problem | Estimate:
        """Sample at `problem`. Returns the estimate, or where to go next."""
        point = self._visit(problem, number)
        if self._is_slow(point):
            return self._approach(point)
        if share := self._share_to_keep(point, number):
            self._note(point, "retreat")
            return self._retreat(problem, share)
        point, precise = self._refine(point)
        self._note(point, "converge" if precise else "step")
        if precise:
            return self._at_limits(point) if point.limits.any() else self._estimate(point)
        # Only curved terms need more than the last point.
        self.visited = [*self.visited * bool(problem.free_decays), point]
        if failures.is_flat(point) or failures.is_on_face(point):
            more = self._sample(point.problem, 2000)
            if failures.is_flat(more) and (held := self._hold_a_decay(stuck=True)):
                return held
            if failures.is_on_face(more) and self._is_passed(more):
                self.visited = []
                return self._retreat(problem, 0.3)
            failures.require_curvature(more, self.start.guess, self.steps)
        close = self.start.is_close and point.misses.max(initial=0) < 3
        self.steps.careful = close and self.chains.time > self.budget.time_for_the_aim
        return self._hold_a_decay(stuck=False) or self.steps.propose(point)

    def _is_passed(self, point: Point) -> bool:
        """Whether graphs beyond the sample's face exist, which strong coefficients hid from it."""
        problem = point.problem
        if not problem.observation.gives_statistics:
            return False
        base, changes = problem.at(self.start.safe.values[problem.free]), self.steps.gauges
        heading, resources = point.maximum.heading, self.chains.resources
        return is_passed(base, heading, problem.model.select(changes), resources)

    def _estimate(self, point: Point) -> Problem | Estimate:
        if rejected := decays.ruled_out(point):
            return self._release(point.problem.moved(point.step), rejected)
        estimate = point.estimate(self.chains.time)
        point.problem.log.rounds[-1][3:] = estimate.problem.values.tolist()
        return estimate

    def _hold_a_decay(self, stuck: bool) -> Problem | None:
        if not self.visited or (problem := decays.to_hold(self.visited, stuck)) is None:
            return None
        problem.log.note(problem, "hold a decay")
        self.visited, self.escapes, self.runaways = [], [], 0.0
        self.steps = type(self.steps)(self.steps.gauges)
        held = self.start.pinning({place: problem.values[place] for place in problem.pinned})
        self.start = attrs.evolve(held, guess=problem)
        self._restart()
        return problem

    def _release(self, problem: Problem, places: frozenset[int]) -> Problem:
        """Let held decays go once more, now that the weights suit them."""
        if places & self.released:
            raise undetermined_decay(problem)
        self.released, self.visited = self.released | places, []
        self.start = attrs.evolve(self.start, safe=self.start.safe.releasing(places))
        problem.log.note(problem, "release a decay")
        return problem.releasing(places)

    def _visit(self, problem: Problem, number: int) -> Point:
        good = self.good
        distance = f", {good.misses.max(initial=0):.2g} SD from the data" if good else ""
        # Far from the estimate, chains can be much slower than they will be here.
        self.chains.time = min([self.chains.time, *(2 * time for time in self.times)])
        for chains in self.chains, self.matching:
            chains.stage = f"Estimating, round {number}{distance}"
            chains.move_to(problem.model, rebuild=True)
        size = self.budget.first_size(problem, self.chains)
        # Slow chains stop as soon as they show the way. Short samples overstate their time.
        slow = (time := self.chains.time) > self.budget.time_for_the_aim
        for share in (0.25, 0.5, 0.75, 1) if slow else (1, 1):
            trust = min(1.0, time / self.chains.time) if slow else 1.0
            point = self._sample(problem, share * size * trust)
            if self._is_slow(point) or self.budget.shows_the_way(point, self.chains):
                break
        return point

    def _is_slow(self, point: Point) -> bool:
        """Whether chains mix so slowly that a better start is worth having first."""
        many = point.problem.space.free_count > FEW_DYADS
        return many and not self.start.is_close and self.chains.time > self.budget.slow_time

    def _approach(self, point: Point) -> Problem:
        self._note(point, "restart")
        start = attrs.evolve(self.start, guess=point.problem, is_close=True)
        is_long = (time := self.chains.time) > self.budget.time_for_the_aim
        self.start = approximate(start, self.chains.resources, check=is_long)
        self._restart(self.start.typical)
        self.chains.time = time / 2
        return self.start.guess

    def _note(self, point: Point, action: str) -> None:
        self.times = [*self.times[-3:], self.chains.time]
        point.problem.log.note(point.problem, action, point.misses.max(initial=0), self.chains.time)

    def _escaped(self, problem: Problem) -> None:
        size = len(problem.space.network.edges)
        furthest = max(self.chains.snapshots(), key=lambda graph: abs(len(graph.edges()) - size))
        self.escapes.append((problem, furthest))

    def _sample(self, problem: Problem, size: float, controlled: bool = False) -> Point:
        both = self.chains, self.matching
        select = problem.model.select
        point = Point(problem, *(each.sample(size, select, 1, controlled) for each in both))
        failures.require_one_support(point, self.steps.gauges)
        return point

    def _share_to_keep(self, point: Point, number: int) -> float | None:
        """None if the step to `point` is accepted."""
        share = overshoot(good, point) if (good := self.good) else None
        if is_astray(point) and (not is_astray(good) if good else number < 7):
            self._escaped(point.problem)
            return share or 0.5
        return share

    def _retreat(self, problem: Problem, share: float) -> Problem:
        # A decay that grows makes its term a plain count, whose model may be degenerate.
        grown = (problem.values > self.start.guess.values + 0.5)[problem.free_decays].any()
        if len(self.escapes) > 1 and grown and (held := self._hold_a_decay(stuck=True)):
            return held
        self._restart()
        good = self.good
        towards = good.problem if good else self.start.safe
        return self.steps.retreat(problem, towards, share, narrow=good is not None)

    def _restart(self, typical: list[CompactGraph] | None = None) -> None:
        self.chains.restart(typical or [self.start.graph])
        self.matching.restart([self.start.graph])

    def _refine(self, point: Point) -> tuple[Point, bool]:
        """Sample on while `point` seems close to the estimate. Says whether that is now precise."""
        size: float = 0
        while not self.budget.is_spent(self.chains) and self.budget.is_near(
            point, size > 0, self.chains
        ):
            if not (wanted := self.budget.next_size(point, size, self.chains)):
                return point, True
            self.chains.stage = self.matching.stage = (
                f"Refining, {point.misses.max(initial=0):.2g} SD from the data"
            )
            controlled = point.whole.controls.size > 0 or (
                not size and self.budget.controls_pay(point, self.chains)
            )
            point, size = self._sample(point.problem, wanted, controlled), wanted
        return point, False

    def _at_limits(self, point: Point) -> Problem:
        """Go on with the coefficients that the samples take to infinity fixed there."""
        problem, resources = at_infinity(point.problem, point.limits), self.chains.resources
        graph = problem.observation.graph(problem.model, resources)
        failures.require_extreme(point, point.problem.model.terms.evaluate(graph))
        self.start, self.visited = attrs.evolve(self.start, graph=graph, is_close=True), []
        self.steps.gauges = step_gauges(problem, graph, resources.rng)
        self._restart()
        return problem
