"""The exact log-likelihood of a model whose graphs are listed."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from ergm.inference.exact.listed_moments import add_moments
from ergm.models.objective import Evaluation, Objective
from ergm.models.support import impossible_offsets
from ergm.runtime import threads
from ergm.samplers.graph_lists import GraphLists, in_batches

_ROWS_PER_PART = 40
#: In logs: a graph with less weight than this does not shape the objective.
_OUT_OF_PLAY = -69.0
#: Parts with more dyads than one of these wait for a first guess from the smaller ones.
_STAGES = 12, 17


@attrs.frozen(eq=False, slots=False)
class _Sums:
    """Lists whose statistics are what the free coefficients multiply.

    `levels` and `log_odds` are the log weights of their table's rows and of their dyads.
    """

    lists: GraphLists
    levels: np.ndarray
    log_odds: np.ndarray

    @classmethod
    def of(cls, lists: GraphLists, model: Any) -> Self:
        """Those at a model's coefficients."""
        weights = model.weights
        return cls(lists, lists.table @ weights, lists.changes @ weights).times(model.select)

    def times(self, matrix: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The same with other statistics, which are linear in these."""
        return attrs.evolve(self, lists=self.lists.mapped(matrix))

    def moments(self, step: np.ndarray, most: float, workers: int) -> Evaluation:
        """Over the parts of at `most` so many dyads: log Z, the mean and the covariance."""
        lists = self.lists
        weights = self.levels + lists.table @ step, self.log_odds + lists.changes @ step

        def add(parts: np.ndarray) -> tuple[float, np.ndarray]:
            moments = np.zeros((len(step) + 1, len(step)))
            arguments = lists.bounds[parts], lists.kinds, lists.table, lists.changes
            return add_moments(*arguments, *weights, moments), moments

        threads.check_stop()
        batches = in_batches(lists.sizes, most)
        found = threads.run_each(add, batches, workers) if batches[1:] else [add(*batches)]
        total, moments = (np.sum(each, axis=0) for each in zip(*found))
        return float(total), moments[-1], (moments[:-1] + moments[:-1].T) / 2

    def log_weights(self, places: np.ndarray) -> np.ndarray:
        """Those of some graphs."""
        columns = {"table": self.levels[:, None], "changes": self.log_odds[:, None]}
        return attrs.evolve(self.lists, **columns).rows(places)[:, 0]

    @cached_property
    def examples(self) -> np.ndarray:
        """The places of some graphs that vary in every way that the graphs do."""
        lists, kept = self.lists, np.flatnonzero(self.lists.kinds >= 0)
        counts = np.diff(bounds := np.searchsorted(kept, lists.starts))[:, None]
        turns = np.arange(min(_ROWS_PER_PART, counts.max()))
        spread = np.random.default_rng(0).integers(counts, size=(len(counts), len(turns)))
        of_kind = np.full(len(lists.table), kept[0])
        of_kind[lists.kinds[kept]] = kept
        bits = 1 << np.arange(lists.sizes.max() + 1)
        near = (
            lists.starts[:-1, None] + (lists.observed[:, None] ^ bits) % (2**lists.sizes)[:, None]
        )
        chosen = kept[bounds[:-1, None] + np.where(counts > len(turns), spread, turns % counts)]
        places = np.unique(np.concatenate([chosen.ravel(), of_kind, near.ravel()]))
        return places[lists.kinds[places] >= 0]


@attrs.frozen(eq=False, slots=False)
class Listed(Objective):
    """As `Ratio`, where both sums are over all graphs and are products over independent parts.

    `points` are only some of the graphs. What they suggest is checked against the rest.

    Attributes
    ----------
    matching
        None where the data are the statistics from which all are counted. Otherwise it has the
        parts with unobserved dyads, whose numbers among all the parts are `incomplete`.
    """

    whole: _Sums
    matching: _Sums | None = None
    incomplete: np.ndarray = attrs.field(factory=lambda: np.arange(0))
    workers: int = 1
    most_dyads: float = math.inf

    @classmethod
    def of(
        cls,
        model: Any,
        whole: GraphLists,
        matching: GraphLists | None,
        incomplete: np.ndarray,
        workers: int,
    ) -> Self:
        """The objective of the model's free coefficients."""
        for signs in model.support.signs[model.support.signs.any(axis=1)]:
            tops = whole.highest(heights := whole.heights(signs))
            slack = 1e-9 * np.abs(heights).max(where=whole.kinds >= 0, initial=0)
            if matching is not None:
                matching = matching.above(signs, tops[incomplete])
            is_left = matching is None or (matching.highest(matching.kinds) >= 0).all()
            if not is_left or (np.delete(tops, incomplete) > slack).any():
                raise impossible_offsets()
            whole = whole.above(signs)
        return cls(
            _Sums.of(whole, model),
            None if matching is None else _Sums.of(matching, model),
            incomplete,
            workers,
        )

    @property
    def _halves(self) -> list[_Sums]:
        return [self.whole] if self.matching is None else [self.whole, self.matching]

    @cached_property
    def _examples(self) -> list[tuple[_Sums, np.ndarray]]:
        sizes = (each.lists.sizes[each.lists.parts_at(each.examples)] for each in self._halves)
        return [(x, x.examples[own <= self.most_dyads]) for x, own in zip(self._halves, sizes)]

    @cached_property
    def points(self) -> np.ndarray:  # type: ignore[override]
        points = np.concatenate([each.lists.rows(places) for each, places in self._examples])
        points[np.abs(points) < 1e-12 * np.abs(points).max(axis=0)] = 0
        return points

    @property
    def size(self) -> int:
        return sum(int((each.lists.kinds >= 0).sum()) for each in self._halves)

    def size_on_faces(self, signs: np.ndarray) -> int:
        kept = [each.lists.kinds >= 0 for each in self._halves]
        for direction in np.diag(signs)[signs != 0]:
            heights = [each.lists.heights(direction) for each in self._halves]
            floors = (
                self.whole.lists.highest(heights[0]) - 1e-7 * np.abs(self.points @ direction).max()
            )
            for k, each in enumerate(self._halves):
                kept[k] &= heights[k] >= each.lists.for_each_graph(
                    floors[self.incomplete] if k else floors
                )
        return sum(int(each.sum()) for each in kept)

    def evaluate(self, points: np.ndarray, step: np.ndarray) -> Evaluation:
        total, mean, covariance = self.whole.moments(step, self.most_dyads, self.workers)
        if self.matching is None:
            return -total, -mean, covariance
        own = self.matching.moments(step, math.inf, self.workers)
        return own[0] - total, own[1] - mean, covariance - own[2]

    def in_basis(self, basis: np.ndarray, points: np.ndarray) -> Callable[[np.ndarray], Evaluation]:
        whole, *matching = (each.times(lambda rows: rows @ basis) for each in self._halves)
        turned = attrs.evolve(self, whole=whole, matching=next(iter(matching), None))
        return lambda step: turned.evaluate(points, step)

    def in_play(self, points: np.ndarray, step: np.ndarray) -> np.ndarray:
        return points[self._log_weights + points @ step > _OUT_OF_PLAY]

    @cached_property
    def _log_weights(self) -> np.ndarray:
        return np.concatenate([each.log_weights(places) for each, places in self._examples])

    def first_guess(self, points: np.ndarray) -> np.ndarray:
        """The maximum for the smaller parts alone."""
        sizes = self.whole.lists.sizes[self.whole.lists.sizes <= self.most_dyads]
        stages = [most for most in _STAGES if sizes.min() <= most < sizes.max()]
        if self.matching or not stages:
            return np.zeros(points.shape[1])
        small = attrs.evolve(self, most_dyads=stages[-1])
        step = small.maximum(ridge=1e-3).step
        return np.linalg.lstsq(points, self.points @ step)[0]

    def rises_forever(self, heights: np.ndarray) -> bool:
        slack, lists = 1e-7 * np.abs(heights).max(), self.whole.lists
        is_complete = ~np.isin(lists.parts_at(self.whole.examples), self.incomplete)
        if (heights[: len(is_complete)][is_complete] > slack).any():
            return False
        scales = np.abs(self.points).max(axis=0).clip(1e-300)
        direction = np.linalg.lstsq(self.points / scales, heights)[0] / scales
        direction[~self.points.any(axis=0)] = 0
        gaps = lists.highest(lists.heights(direction))
        if self.matching is not None:
            gaps[self.incomplete] += (own := self.matching.lists).highest(own.heights(-direction))
        return bool((gaps <= slack).all())

    def limits(self, step: np.ndarray, least_share: float = 0.0) -> np.ndarray:
        limits, lists = np.zeros(len(step)), self.whole.lists
        if self.matching is None:
            return limits  # The statistic would be at its extreme, which `rises_forever` shows.
        means = [each.moments(step, math.inf, self.workers)[1] for each in self._halves]
        for index in np.flatnonzero(spans := np.ptp(self.points, axis=0)):
            for sign in -1, 1:
                top = lists.highest(lists.heights(sign * np.eye(len(step))[index])) @ lists.copies
                if top - min(sign * mean[index] for mean in means) < 1e-6 * spans[index]:
                    limits[index] = sign
        return limits
