"""One phase of a model: some draws from it, and its weight."""

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from ergm.errors import ConvergenceError
from ergm.models.base import ERGM
from ergm.models.bound import BoundModel, on_space, with_terms
from ergm.models.valued.design import typical_changes
from ergm.network.compact import CompactGraph
from ergm.numerics import LogValue
from ergm.runtime.resources import Resources
from ergm.runtime.streams import Random
from ergm.samplers.base import Batch
from ergm.samplers.partition.path import log_ratio
from ergm.samplers.partition.reference import independent_fit, independent_log_partition
from ergm.samplers.phases.regions import Regions
from ergm.samplers.phases.symmetry import is_movable
from ergm.samplers.running.persistent import OutOfWork, PersistentChains
from ergm.samplers.valued.phases import least_weight
from ergm.statistics import Edges, ValueSum
from ergm.statistics.base import Statistic
from ergm.statistics.covariates import ties_as_covariate

_MOST_VISITORS = 5
# For one path, in units of `Chain.sweep_cost` or else in sweeps.
_MOST_WORK, _MOST_SWEEPS = 3e7, 30_000
_FURTHEST = 4.5  # In standard deviations.
_MOST_MARKED_NODES, _MOST_MARKED_REGIONS = 5000, 50


class UnstablePhase(ConvergenceError):
    """A phase that does not last long enough to be weighed."""


@attrs.define(eq=False, slots=False)
class Phase:
    """Graphs among which a chain stays for long.

    Its log Z sums over those graphs alone. Under constraints that hide the number of graphs,
    `log_weight` is known only up to a constant that all phases share.

    Attributes
    ----------
    regions
        Those by which it is told from other phases; none if it is the only one.
    places
        As for a `Candidate`. The weight of those copies is left out of `log_weight`.
    least
        A lower bound on its log Z.
    visitors
        Where chains from other starts were when they seemed to have joined it.
    """

    model: ERGM
    regions: list[Regions]
    draws: Batch
    resources: Resources
    places: float = 0.0
    least: float = attrs.Factory(lambda self: self._least(), takes_self=True)

    visitors: list[CompactGraph] = attrs.Factory(list)

    @property
    def starts(self) -> list[CompactGraph]:
        """Graphs from which chains must agree, or else it is more than one phase."""
        return [self.graph, *self.visitors[:_MOST_VISITORS]]

    @property
    def graph(self) -> CompactGraph:
        """A typical graph."""
        return self._graphs[-1]

    @property
    def mean(self) -> np.ndarray:
        """The mean statistics."""
        return self.draws.statistics.mean(axis=0)

    @cached_property
    def columns(self) -> np.ndarray:
        """For each draw: its number of edges, its statistics, and the edges in each region."""
        counts = [self._counts(graph.edges()) for graph in self._graphs]
        return np.column_stack([self.draws.edge_counts, self.draws.statistics, counts])

    def holds(self, other: Phase) -> bool:
        """Whether a chain with the `other` draws has been in this phase lately."""
        return bool(self._holds(other.columns[len(other.columns) // 2 :]).any())

    def is_copy(self, other: Phase) -> bool:
        """Whether the `other` draws hold this phase's structure, which may stand anywhere."""
        if not (other.places and len(self.graph.edges()) == len(other.graph.edges())):
            return False
        mine, theirs = (
            np.append(np.sort(each.graph.degrees()), each.draws.statistics[-1] * self.model.weights)
            for each in (self, other)
        )
        return np.allclose(mine, theirs) and is_movable(self.model, other.graph, self.resources.rng)

    @cached_property
    def most(self) -> float:
        """An upper bound on its log Z and its copies': independent dyads have the most entropy."""
        marked, reference = self._marked, self._reference
        statistics = np.array([marked.terms.evaluate(graph) for graph in self._graphs])
        gaps = statistics @ (marked.weights - reference.weights)
        return self._reference_weight + gaps.mean() + gaps.std() + self.places

    @cached_property
    def log_weight(self) -> LogValue:
        """Its log Z, by a path from independent dyads that are like the phase."""
        try:
            return self._along_path()
        except OutOfWork:
            raise cannot_weigh("chains in one of them mix too slowly") from None

    def _least(self) -> float:
        if self.model.network.is_valued:
            return least_weight(self.model, self.graph, self.resources.rng)
        return float(self.mean @ self.model.weights)

    def _along_path(self) -> LogValue:
        model, reference, start = self._marked, self._reference, self.graph
        origin, chains = model.terms.evaluate(start), self._chains(start)
        ratio = log_ratio(model, reference.parameters, origin, chains)
        chains.move_to(model)
        chains.catch_up(model.select)
        ends = [(graph.edges(), self.model.terms.evaluate(graph)) for graph in chains.snapshots()]
        rows = [[len(edges), *statistics, *self._counts(edges)] for edges, statistics in ends]
        if self.regions and not self._holds(np.array(rows), slack=2).all():
            raise UnstablePhase(
                "Chains left a phase while it was being weighed. Weaken the coefficients."
            )
        shift = float((model.weights - reference.weights) @ origin)
        if model.space.dyad_independent:
            return LogValue(self._reference_weight + ratio.value + shift, ratio.se)
        rest = log_ratio(
            on_space(reference, model.space), np.zeros(len(origin)), origin, self._chains(start)
        )
        value = ratio.value + rest.value + float(model.weights @ origin)
        return LogValue(value, math.hypot(ratio.se, rest.se))

    @property
    def _graphs(self) -> list[CompactGraph]:
        return list(self.draws.graphs or ())

    def _counts(self, edges: np.ndarray) -> list[int]:
        return [count for regions in self.regions for count in regions.count(edges)]

    def _holds(self, rows: np.ndarray, slack: float = 1.0) -> np.ndarray:
        spread = self.columns.std(axis=0, ddof=1) + self._steps
        gaps = np.abs(rows - self.columns.mean(axis=0))
        return (gaps <= slack * _FURTHEST * spread + 1e-9).all(axis=1)

    @cached_property
    def _steps(self) -> np.ndarray:
        """About what one tie changes. A few draws may show no spread at all."""
        edges, rng = self.graph.edges(), np.random.default_rng(0)
        others = self.model.space.random_dyads(min(1, 50 / self.model.space.free_count), rng)
        dyads = np.concatenate([edges[:: 1 + len(edges) // 50], others])
        if self.model.network.is_valued:
            changes = np.abs(typical_changes(self.model, self.graph, dyads, Random.seeded_by(rng)))
        else:
            changes = np.abs(self.model.terms.change_statistics(edges, dyads))
        steps, sizes = np.ones(self.columns.shape[1]), changes.max(axis=0, initial=0)
        steps[1 : 1 + len(sizes)] = sizes
        return steps / 2

    def _chains(self, start: CompactGraph) -> PersistentChains:
        chains = PersistentChains(self.model.space, self.resources.quiet())
        chains.restart([start])
        if self.regions:
            chains.most_work = _MOST_WORK / 10
            chains.work_limit = max(_MOST_WORK, _MOST_SWEEPS * self.draws.edge_counts.mean())
        return chains

    @cached_property
    def _marked(self) -> BoundModel:
        """The model, with weightless terms by which independent dyads can copy the phase."""
        network, marks = self.model.network, list[Statistic]([Edges()])
        if network.is_valued:
            marks += [ValueSum(), *[ValueSum(2)] * (not network.has_zeros)]
        marks += [each for each in self.regions[1:] if len(each.sizes) <= _MOST_MARKED_REGIONS]
        keys = np.concatenate([network.keys(graph.edges()) for graph in self._graphs])
        keys, counts = np.unique(keys, return_counts=True)
        lasting = network.from_keys(keys[counts > 0.6 * len(self._graphs)])
        if self.places and len(lasting) and network.n <= _MOST_MARKED_NODES:
            marks.append(ties_as_covariate(network, lasting))
        return with_terms(self.model, *marks)

    @cached_property
    def _reference(self) -> BoundModel:
        """Independent dyads, free of any bounds, that are like the phase."""
        space = self.model.space.unbounded
        return independent_fit(
            on_space(self._marked, space), self._graphs, self.resources.quiet(), 1e-3
        )

    @cached_property
    def _reference_weight(self) -> float:
        return independent_log_partition(self._reference, self.resources.quiet())


def total_weight(phases: Sequence[Phase]) -> LogValue:
    """log Z of a model whose dyads are free, from all phases that have weight."""
    if any(phase.places for phase in phases):
        raise cannot_weigh("one holds a structure that could stand in very many places")
    values, errors = np.transpose([attrs.astuple(phase.log_weight) for phase in phases])
    total = np.logaddexp.reduce(values)
    return LogValue(float(total), math.hypot(*errors * np.exp(values - total)))


def cannot_weigh(reason: str) -> ConvergenceError:
    """The error for phases whose shares are not known."""
    return ConvergenceError(
        f"The model has several phases that cannot be weighed against each other: {reason}. Draws "
        "would depend on the start. Weaken the coefficients, or replace triangles and stars by "
        "gwesp and gwdegree. To study one phase, set burn_in and thin and give an initial graph."
    )
