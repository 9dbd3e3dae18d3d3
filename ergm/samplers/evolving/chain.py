"""The chain of one run, as Python sees it."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from ergm.models.bound import BoundModel
from ergm.network.graph import Graph
from ergm.network.network import no_edges
from ergm.network.tie_spells import Toggles
from ergm.runtime.streams import Random
from ergm.samplers.evolving import kernel
from ergm.samplers.evolving.law import Law
from ergm.samplers.toggling.mixture import Mixture, survey
from ergm.samplers.toggling.running_statistics import RunningStatistics
from ergm.statistics.tabulation import tabulated
from ergm.statistics.terms import Changes
from ergm.statistics.transitions import PRESENT, UNION, Rule

_MOST_SURVEYED = 2000


@attrs.frozen(eq=False)
class Tuning:
    """How a step is drawn: the proposals' weights, and fields of `kernel.Transition`."""

    weights: np.ndarray
    formations: int = 8
    dissolutions: int = 8
    sweeps: int = 1
    most_formed: int = 0
    most_ended: int = 0
    fewest_edges: int = 0
    most_edges: int = 0
    #: The steps for which it is trusted, since ties may turn over while their number stays.
    steps: int = 1

    @property
    def work(self) -> int:
        """The proposals in a step."""
        return self.sweeps * (self.formations + self.dissolutions)

    def covering(self, other: Tuning) -> Tuning:
        """One that makes as many proposals of each kind as both, and so suits all that they do."""
        both, sweeps = (self, other), max(self.sweeps, other.sweeps)
        births = np.max([x.sweeps * x.formations * x.weights / x.weights.sum() for x in both], 0)
        return Tuning(
            weights=births / births.sum(),
            formations=math.ceil(births.sum() / sweeps - 1e-9),
            dissolutions=math.ceil(max(x.sweeps * x.dissolutions for x in both) / sweeps),
            sweeps=sweeps,
            most_formed=max(x.most_formed for x in both),
            most_ended=max(x.most_ended for x in both),
            fewest_edges=min(x.fewest_edges for x in both),
            most_edges=max(x.most_edges for x in both),
            steps=self.steps,
        )


class TransitionChain:
    """A network, and the means to draw the waves that follow it."""

    def __init__(self, law: Law, edges: np.ndarray, random: Random) -> None:
        space = law.space
        self._start = edges = edges[np.argsort(free := space.is_free(edges), kind="stable")]
        self.law, self.graph = law, Graph.holding(space.network, edges)
        self.graph.fixed_count = len(edges)
        self._sides = {rule: self._side(rule, edges) for rule in law.terms}
        self.state = kernel.Transition(
            graph=self.graph,
            space=space.compiled,
            random=random,
            side_count=len(self._sides),
            fixed=len(edges) - free.sum(),
            persisting=free.sum(),
            **{f"side{k}": side for k, side in enumerate(self._sides.values())},
        )
        self.follow(law)
        self.tune(Tuning(np.ones(len(law.births))))

    def _side(self, rule: Rule, edges: np.ndarray) -> kernel.Side:
        terms, ((_, formed), (ended, kept)) = self.law.terms[rule], rule
        is_bounded = rule == PRESENT and not self.law.space.dyad_independent
        has_graph = rule != UNION and (is_bounded or not terms.dyad_independent)
        graph = (
            Graph.holding(terms.network, edges if kept else no_edges()) if has_graph else self.graph
        )
        table, others = tabulated(terms)
        columns = np.concatenate([[], *(range(len(terms))[terms.slices[k]] for k in others)])
        return kernel.Side(
            running=RunningStatistics.of(np.zeros(len(terms)), table, columns, 1),
            changes=terms.changes_on(graph).only(others),
            graph=graph,
            has_graph=has_graph,
            is_bounded=is_bounded,
            forming=formed,
            ending=ended - kept,
            after_forming=kept - formed,
            after_ending=-ended,
        )

    def follow(self, law: Law) -> None:
        """Take on the coefficients of a law that has the same terms."""
        self.law = law
        for rule, side in self._sides.items():
            model = BoundModel(law.terms[rule], law.space, law.coefficients[rule])
            side.running.aim_at(model, self.graph.edge_count)
        self.state.dissolution_rate, self.state.formation_rate = law.rates
        self.state.has_signs = any(side.running.has_signs for side in self._sides.values())

    def tune(self, tuning: Tuning) -> None:
        """Draw steps in this way from now on."""
        self.tuning, self.state.mixture = tuning, Mixture.of(self.law.births, tuning.weights)
        for name in attrs.fields_dict(Tuning).keys() - {"weights", "steps"}:
            setattr(self.state, name, getattr(tuning, name))

    def restart(self, random: Random) -> None:
        """Go back to the network from which it set out, which is quicker than a new chain."""
        own = (side.graph for rule, side in self._sides.items() if side.has_graph and rule[1][1])
        edges = self.edges()
        for graph in self.graph, *own:
            graph.discard(edges)
            graph.extend(self._start)
        self.graph.fixed_count = len(self._start)
        self.state.random, self.state.persisting = random, len(self._start) - self.state.fixed

    def edges(self) -> np.ndarray:
        """The ties of the last wave."""
        return self.graph.copy_edges()[: self.graph.fixed_count]

    def rehearse(
        self, trials: int, sweeps: int, anew: bool = True, whole: bool = False
    ) -> np.ndarray:
        """The trace of `kernel.rehearse`. With no sweeps, it only discards what has been drawn."""
        trace = np.empty((trials, sweeps, 2 + sum(map(len, self.law.terms.values()))))
        self.graph.run(kernel.rehearse, self.state, trace, anew, whole)
        return trace

    def surveyed(self) -> tuple[np.ndarray, np.ndarray]:
        """For some new ties, each proposal's chance to add them and their dependent changes."""
        births, terms = self.law.births, self.law.terms.get(UNION)
        changes = terms.changes_on(self.graph) if terms else Changes.of([], [])
        rows = min(self.graph.free_count(), _MOST_SURVEYED)
        table = np.empty((rows, len(births) + changes.size))
        even = Mixture.of(births, np.ones(len(births)))
        survey(even, changes, self.graph, self.state.random, table)
        chances, found = np.split(table, [len(births)], axis=1)
        return chances, found[:, ~terms.independent_columns] if terms else found

    def advance(self, steps: int) -> Iterator[Toggles]:
        """Take up to so many steps. It stops sooner if the network no longer suits the tuning."""
        each = self.tuning.most_formed + self.tuning.most_ended
        while steps:
            dyads = np.empty((each * math.ceil(steps / 1.5), 2), np.int32)
            counts = np.empty((steps, 2), np.int64)
            done = self.graph.run(kernel.advance, self.state, dyads, counts)
            yield Toggles(dyads[: counts[:done].sum()].copy(), counts[:done])
            steps = 0 if self.state.stopped_for == kernel.NEEDS_TUNING else steps - done
