"""The pseudo-likelihood of valued ties. Where dyads are independent, it is the likelihood."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from ergm.errors import NoEstimateError
from ergm.models.base import ERGM
from ergm.models.bound import BoundModel
from ergm.models.dyad_classes import DyadClasses
from ergm.models.objective import Evaluation, Maximum, Objective, whitening
from ergm.models.support import impossible_offsets
from ergm.models.valued.laws import EXACT, ROUGH, DyadLaws, Moments, pulls_of
from ergm.network.compact import CompactGraph, Ties, as_graph
from ergm.network.graph import Graph
from ergm.network.network import no_edges
from ergm.network.references import LARGEST_VALUE
from ergm.network.space import SampleSpace
from ergm.numerics import expit
from ergm.runtime import memory, threads
from ergm.runtime.streams import Random
from ergm.statistics.terms import Terms

_MOST_CLASSES = 2000
# A constant, so that sums do not depend on the number of threads.
_DYADS_PER_SHARD, _MOST_SHARDS = 5000, 8
_VALUES_PER_CHUNK, _VALUES_KEPT = 2**21, 2**17
# Unbounded values are cut off at these multiples of the largest, until the cut no longer matters.
_LIMITS = 16, 512


@attrs.frozen(eq=False, slots=False)
class ValuedDesign:
    """Dyads of a `graph`, each of which stands for `totals` alike.

    Attributes
    ----------
    ties, tie_totals
        Those of the graph's ties that count, and for how many each stands.
    gaps
        Dyads that stand for some without a tie.
    is_complete
        Whether it stands for every dyad, and not for a sample.
    """

    terms: Terms
    graph: CompactGraph
    dyads: np.ndarray
    totals: np.ndarray
    ties: CompactGraph
    tie_totals: np.ndarray
    gaps: np.ndarray
    is_complete: bool = True
    workers: int = 1

    @classmethod
    def of(cls, terms: Terms, space: SampleSpace, given: Ties, workers: int = 1) -> Self:
        """The design of a graph, over the dyads that `space` lets change."""
        network, graph = space.network, as_graph(space.network, given)
        ties = graph.taken(space.is_free(graph.edges()))
        if terms.dyad_independent and (classes := _few_classes(terms, space)):
            totals = classes.dyad_counts - classes.count(network.from_keys(space.fixed))
            dyads, has_gaps = classes.examples(), totals > classes.count(ties.rows)
            dyads, totals, gaps = dyads[totals > 0], totals[totals > 0], dyads[has_gaps]
        else:
            way_out = "Round continuous covariates, so that more dyads are alike."
            memory.require(60.0 * space.free_count, "A list of all dyads", way_out)
            dyads, totals = space.listed_dyads, np.ones(space.free_count)
            gaps = dyads[~network.among(dyads, ties.rows)]
        return cls(terms, graph, dyads, totals, ties, np.ones(len(ties.rows)), gaps, True, workers)

    @classmethod
    def weighted(
        cls,
        terms: Terms,
        graph: CompactGraph,
        ties: CompactGraph,
        gaps: np.ndarray,
        totals: np.ndarray,
    ) -> Self:
        """The design of a sample: some ties and then some gaps, with `totals` for them all."""
        dyads = np.concatenate([ties.edges(), gaps])
        return cls(terms, graph, dyads, totals, ties, totals[: len(ties.edges())], gaps, False)

    @cached_property
    def observed(self) -> tuple[np.ndarray, float]:
        """The sums of the ties' change statistics, and of the logs of their reference weight."""
        edges, values, total = self.ties.edges(), self.ties.values(), np.zeros(len(self.terms))
        assert values is not None and self.terms.network.reference is not None
        for part in self._chunks(len(edges)):
            total += self.tie_totals[part] @ self._changes(edges[part], values[part])
        return total, float(self.tie_totals @ self.terms.network.reference.log(values))

    @cached_property
    def rows(self) -> np.ndarray:
        """How the statistics change as a dyad takes some other values, for each unit of the move.

        Of very many rows it keeps a sample, and the most extreme in each statistic.
        """
        network, reference = self.terms.network, self.terms.network.reference
        assert reference is not None
        typical, breaks = network.typical_values, self.terms.hints["breaks"] or ()
        unit = 1.0 if reference.discrete else float(np.ptp(typical)) / 8
        near = unit * np.array([-1, 0, 1]) if reference.discrete else unit * np.array([-1e-6, 1e-6])
        marks = np.add.outer([0, *breaks], near).ravel()
        beyond = np.ptp(typical) + 2 * unit
        ends = np.clip([typical[0] - beyond, typical[-1] + beyond], reference.low, reference.high)
        others = np.union1d(marks.round() if reference.discrete else marks, [*ends, *typical[::3]])
        dyads = np.concatenate([self.ties.edges(), self.gaps])
        held, rows = np.append(self.ties.values(), np.zeros(len(self.gaps))), []
        others = others[reference.holds(others)]
        spacing = 1 + len(dyads) * len(self.terms) * (len(others) + 2) // _VALUES_KEPT
        for part in self._chunks(len(dyads)):
            before, own = self._changes(dyads[part], held[part]), held[part]
            for turn, values in enumerate([own - unit, own + unit, *np.add.outer(others, 0 * own)]):
                moves = reference.holds(values) & (values != own)
                moves &= reference.discrete | (values != 0)
                if moves.any():
                    changes = self._changes(dyads[part][moves], values[moves]) - before[moves]
                    changes /= np.abs(values - own)[moves, None].clip(unit) / unit
                    extreme = np.union1d(changes.argmin(axis=0), changes.argmax(axis=0))
                    rows += [changes[turn % spacing :: spacing], changes[extreme]]
        return np.concatenate([np.empty((0, len(self.terms))), *rows])

    def moments(self, model: ERGM, parameters: np.ndarray, limit: float) -> tuple[Moments, bool]:
        """The sums over the dyads' laws, and whether the `limit` cuts off any weight."""

        def add(shard: int) -> Moments:
            part = slice(shard, None, len(self._laws))
            laws = self._laws[shard].at(parameters, model.support, limit)
            return laws.moments(self.dyads[part], self.totals[part])

        parts = threads.run_each(add, range(len(self._laws)), self.workers)
        sums: Any = map(sum, zip(*(attrs.astuple(part, recurse=False) for part in parts)))
        return Moments(*sums), any(laws.spills for laws in self._laws)

    def objective(self, model: BoundModel) -> ValuedLikelihood:
        """The pseudo-likelihood near the coefficients of `model`."""
        return ValuedLikelihood(self, model, self.observed[0])

    @property
    def tolerance(self) -> float:
        """The error of each dyad's law. Kinks in dependent terms would make exact ones costly."""
        return EXACT if self.terms.dyad_independent else ROUGH

    @cached_property
    def _laws(self) -> list[DyadLaws]:
        count = int(np.clip(len(self.dyads) // _DYADS_PER_SHARD, 1, _MOST_SHARDS))
        ties = no_edges() if self.terms.dyad_independent else self.graph
        return [DyadLaws(self.terms, ties, self.tolerance) for _ in range(count)]

    def _chunks(self, count: int) -> list[slice]:
        size = 1 + _VALUES_PER_CHUNK // len(self.terms)
        return [slice(start, start + size) for start in range(0, count, size)]

    def _changes(self, dyads: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self.terms.change_statistics(self._laws[0].graph, dyads, values)


def _few_classes(terms: Terms, space: SampleSpace) -> DyadClasses | None:
    classes = DyadClasses.of(terms, space)
    return classes if len(classes.sizes) <= _MOST_CLASSES and space.only is None else None


def distinct_dyads(terms: Terms, space: SampleSpace) -> int:
    """The number of dyads in the whole design of dyad-independent terms."""
    return len(classes.pairs) if (classes := _few_classes(terms, space)) else space.free_count


@attrs.frozen(eq=False, slots=False)
class ValuedLikelihood(Objective):
    """The product of the dyads' laws at the data, whose change statistics sum to `observed`.

    It is summed afresh at each step. Its `points` only show the directions in which it varies.
    """

    design: ValuedDesign
    model: BoundModel
    observed: np.ndarray
    limit: float = LARGEST_VALUE
    #: Whether the data are as they were observed, so that a maximum must have a law.
    is_strict: bool = True
    #: The coefficients from which steps count, if not those of `model`.
    origin: np.ndarray | None = None

    is_steep = True

    @cached_property
    def points(self) -> np.ndarray:  # type: ignore[override]
        return self.model.select(self._rows)

    @cached_property
    def _rows(self) -> np.ndarray:
        pull = self.model.support.pull(self.design.rows)
        if (pull > 0).any():
            raise impossible_offsets()
        return self.design.rows[pull == 0]

    @property
    def least_gain(self) -> float:  # type: ignore[override]
        return self.design.tolerance

    @property
    def noise(self) -> float:  # type: ignore[override]
        return 0.1 * self.design.tolerance * float(self.design.totals.sum())

    @property
    def value(self) -> float:
        """The log-likelihood where the objective was made."""
        return self._at(self.model.weights)[0][0]

    def evaluate(self, points: np.ndarray, step: np.ndarray) -> Evaluation:
        return self._after(step)[0]

    def in_basis(self, basis: np.ndarray, points: np.ndarray) -> Callable[[np.ndarray], Evaluation]:
        def evaluate(step: np.ndarray) -> Evaluation:
            value, gradient, information = self.evaluate(self.points, basis @ step)
            return value, gradient @ basis, basis.T @ information @ basis

        return evaluate

    def rises_forever(self, heights: np.ndarray) -> bool:
        return not (heights > 1e-7 * np.abs(heights).max(initial=0)).any()

    def maximum(self, held: np.ndarray | None = None, ridge: float = 0.0) -> Maximum:
        """With values cut off, every step has a law. The cut moves out until it does not show."""
        design, typical = self.design, np.abs([*self.model.network.typical_values, 4]).max()
        is_exact = self.is_strict and design.is_complete and design.terms.dyad_independent
        for limit in _LIMITS:
            cut = attrs.evolve(self, limit=float(min(limit * typical, LARGEST_VALUE)))
            maximum = cut._climb(held, ridge)
            if maximum.covariance is None and limit > _LIMITS[0]:
                break  # It is held only by the weight at the cut.
            if maximum.covariance is None or not is_exact or not cut._after(maximum.step)[1]:
                return maximum
        raise NoEstimateError(
            "No estimate exists: the likelihood is highest at coefficients that leave no law, as "
            "the weight of large values would not die away. The values are more spread out than "
            "these terms allow. Use sum, nonzero and sum(pow=0.5) with the Geometric reference."
        )

    def score(self) -> np.ndarray:
        """The gradient where the objective was made."""
        return self._at(self.model.weights)[0][1]

    def shrunk(self, share: float = 0.02) -> Self:
        """The data moved by up to a unit towards all other values, so that a maximum exists."""
        move = min(1.0, share * self.design.totals.sum()) * self._rows.sum(axis=0)
        observed = self.observed + move / max(len(self._rows), 1)
        return attrs.evolve(self, observed=observed, is_strict=False)

    def gains(self, step: np.ndarray) -> np.ndarray:
        """The inverse of the information after `step`."""
        basis = whitening(self.points)[0]
        return basis @ np.linalg.pinv(basis.T @ self._after(step)[0][2] @ basis) @ basis.T

    def _climb(self, held: np.ndarray | None, ridge: float) -> Maximum:
        """The dyad-independent terms go first: far from the data, the others mislead."""
        model = self.model
        dependent = model.select(1.0 * ~model.terms.independent_columns) != 0
        later = dependent if held is None else dependent | held
        if later.all() or (later == (False if held is None else held)).all():
            return Objective.maximum(self, held, ridge)
        first = Objective.maximum(self, later, ridge).step
        weights = model.weights + model.select(np.eye(len(model.weights))) @ first
        rest = Objective.maximum(attrs.evolve(self, origin=weights), held, ridge)
        return attrs.evolve(rest, step=first + rest.step)

    def _after(self, step: np.ndarray) -> tuple[Evaluation, bool]:
        weights = self.model.weights if self.origin is None else self.origin
        return self._at(weights + self.model.select(np.eye(len(weights))) @ step)

    def _at(self, weights: np.ndarray) -> tuple[Evaluation, bool]:
        model = self.model
        moments, spills = self.design.moments(model, weights, self.limit)
        pull = pulls_of(model.support) @ self.design.observed[0]
        if moments.log_total == -np.inf or pull > moments.pull + 1e-6 * (1 + abs(pull)):
            raise NoEstimateError(
                f"No estimate exists. Under {model.network.reference} no single value has a "
                "positive probability, but a term is about dyads that all have one, such as 0. "
                "Drop such terms as nonzero, or levels without ties; or use a discrete reference."
            )
        value = weights @ self.observed + self.design.observed[1] - moments.log_total
        information = model.select(model.select(moments.covariance).T)
        return (float(value), model.select(self.observed - moments.mean), information), spills


def typical_changes(
    model: ERGM, graph: CompactGraph, dyads: np.ndarray, random: Random
) -> np.ndarray:
    """For each dyad, the change in the statistics as it moves to a value that is likely."""
    terms, network = model.terms, model.network
    laws = DyadLaws(terms, compiled := Graph.holding(network, graph), ROUGH)
    laws.at(model.parameters, model.support, _LIMITS[0] * (laws.reach + 4))
    held, values = (
        compiled.values_of(dyads),
        laws.draw_ties(dyads, random, np.arange(len(dyads)))[0],
    )
    untied = expit(-laws.describe(dyads).log_odds) > 0.01
    values[untied & (held != 0) & (np.arange(len(dyads)) % 2 == 0)] = 0
    return terms.change_statistics(compiled, dyads, values) - terms.change_statistics(
        compiled, dyads, held
    )
