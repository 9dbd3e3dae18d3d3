"""The map from the reported coefficients to the canonical ones, and which of them are free.

Only decays make it nonlinear. Estimators see it through a `Linearization` at one point, which costs
a chain least. Posteriors must weigh one graph at many points, so they use `canonical`.
"""

from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from ergm.models.bound import BoundModel
from ergm.models.specification import Specification, start_of
from ergm.network.space import SampleSpace
from ergm.statistics.terms import Terms

# A decay moves no further in one step, since its statistic is only locally linear in it.
_LONGEST_DECAY_STEP = 0.3
_NUDGE = 0.01


@attrs.frozen(eq=False, slots=False)
class Linearization(BoundModel):
    """The model at some coefficients, as an exponential family in small steps from them.

    A decay gets two extra terms with coefficient zero: the slope of its statistic, and the
    slope a little further on, which gives the second derivative.

    Attributes
    ----------
    columns, scales
        For each free coefficient, its statistic and the factor that it takes.
    """

    columns: np.ndarray
    scales: np.ndarray

    @property
    def independent(self) -> np.ndarray:
        """Which free coefficients belong to dyad-independent terms."""
        return self.terms.independent_columns[self.columns]

    def select(self, values: np.ndarray) -> np.ndarray:
        return values[..., self.columns] * self.scales


@attrs.frozen(eq=False, slots=False)
class Parametrization:
    """A specification with values for all coefficients, some of them free to move.

    Attributes
    ----------
    offsets
        Which coefficients the user fixed.
    notes
        What the user should know about coefficients that were fixed along the way.
    pinned
        The places of free decays that may not move. Samples still tell which way the data pull.
    uninformed
        The places of coefficients that the data say nothing about. A model has them at 0.
    """

    specification: Specification
    values: np.ndarray
    free: np.ndarray
    offsets: np.ndarray
    notes: tuple[str, ...] = ()
    pinned: frozenset[int] = attrs.field(default=frozenset(), kw_only=True)
    uninformed: frozenset[int] = attrs.field(default=frozenset(), kw_only=True)

    @classmethod
    def of(cls, specification: Specification, offsets: Any = None) -> Self:
        """The same with zero coefficients, and decays held at their starting values."""
        values, fixed = specification.read_offsets(offsets)
        free = ~fixed
        for place, statistic in specification.decays.items():
            values[place], free[place] = start_of(statistic), False
        return cls(specification, values, free, fixed)

    @property
    def space(self) -> SampleSpace:
        """The graphs that the model ranges over."""
        return self.specification.space

    @property
    def free_names(self) -> list[str]:
        """The names of the free coefficients."""
        return [name for name, free in zip(self.specification.names, self.free) if free]

    @property
    def free_decays(self) -> list[int]:
        """The places of the decays that are being estimated."""
        return [place for place in self.specification.decays if self.free[place]]

    @property
    def decay_flags(self) -> np.ndarray:
        """Which of the free coefficients are decays."""
        return np.isin(np.flatnonzero(self.free), self.free_decays)

    @property
    def least(self) -> np.ndarray:
        """The lower bound of each free coefficient."""
        least = np.full(len(self.values), -np.inf)
        for place, curved in self.specification.decays.items():
            least[place] = curved.least_shape
        return least[self.free]

    @cached_property
    def canonical_terms(self) -> Terms:
        """Statistics that do not depend on the decays: a curved term becomes its histogram.

        The last bin is open. It starts at twice the largest observed count, and 10 more.
        """
        terms, decays = self.specification.terms, self.specification.decays
        statistics, network = list(terms.statistics), terms.network
        for k, place in enumerate(self.specification.places):
            if curved := decays.get(place.stop - 1):
                seen = np.trim_zeros(list(curved.distribution(network).values()), "b")
                size = min(2 * len(seen) + 10, curved.largest_count(network))
                statistics[k] = curved.histogram(size)
        return Terms(statistics, network) if decays else terms

    def canonical(self, points: np.ndarray) -> np.ndarray:
        """For each row of free coefficients, those of `canonical_terms`."""
        values, decays = np.tile(self.values, (len(points), 1)), self.specification.decays
        values[:, self.free] = points
        if not decays:
            return values
        columns = [values[:, place] for place in self.specification.places]
        for k, part in enumerate(self.canonical_terms.parts):
            if curved := decays.get(self.specification.places[k].stop - 1):
                rows = [size * curved.weights(shape, len(part.names)) for size, shape in columns[k]]
                columns[k] = np.array(rows)
        return np.hstack(columns)

    def canonical_model(self, point: np.ndarray) -> BoundModel:
        """The model of `canonical_terms` at these free coefficients."""
        return BoundModel(self.canonical_terms, self.space, self.canonical(point[None])[0])

    @cached_property
    def model(self) -> Linearization:
        """The model at `values`."""
        specification, decays = self.specification, list(self.specification.decays)
        terms, parameters = specification.terms_at(self.values), np.delete(self.values, decays)
        columns, scales = np.zeros(len(self.values), int), np.ones(len(self.values))
        columns[np.delete(np.arange(len(columns)), decays)] = np.arange(len(terms))
        if moving := self.free_decays:
            slopes = [
                specification.decays[k].slope_at(self.values[k] + nudge)
                for nudge in (0, _NUDGE)
                for k in moving
            ]
            columns[moving] = len(terms) + np.arange(len(moving))
            scales[moving] = self.values[np.subtract(moving, 1)]
            terms, parameters = terms.extended(slopes), np.append(parameters, [0.0] * len(slopes))
        return Linearization(terms, self.space, parameters, columns[self.free], scales[self.free])

    def bending(self, gaps: np.ndarray) -> np.ndarray:
        """The Fisher information less the observed one, which only free decays make nonzero.

        `gaps` holds the observed statistics of `model` less their means.
        """
        count, bending = len(self.free_decays), np.zeros((len(self.values),) * 2)
        slopes, nudged = gaps[len(gaps) - 2 * count :].reshape(2, count)
        for place, slope, further in zip(self.free_decays, slopes, nudged):
            bending[place, place] = self.values[place - 1] * (further - slope) / _NUDGE
            bending[place, place - 1] = bending[place - 1, place] = slope
        return bending[np.ix_(self.free, self.free)]

    def at(self, free_values: np.ndarray) -> Self:
        """The same with these values of the free coefficients."""
        values = self.values.copy()
        values[self.free] = free_values
        return attrs.evolve(self, values=values)

    def moved(self, step: np.ndarray) -> Self:
        """The same after a step of the free coefficients, shortened as decays require."""
        start, least, decays = self.values[self.free], self.least, self.decay_flags & (step != 0)
        longest = np.minimum(_LONGEST_DECAY_STEP, np.where(step < 0, start - least, np.inf))
        values = start + step * np.min(longest[decays] / np.abs(step[decays]), initial=1.0)
        return self.at(np.where(values < least + 1e-12, least, values))

    def blocked(self, step: np.ndarray) -> np.ndarray:
        """The free decays that are pinned, or at a lower bound that `step` would pass."""
        pinned = np.isin(np.flatnonzero(self.free), list(self.pinned))
        return pinned | (self.values[self.free] <= self.least) & (step < 0)

    def pinning(self, place: int, value: float) -> Self:
        """The same with the decay at `place` held at `value`."""
        values = np.where(np.arange(len(self.values)) == place, value, self.values)
        return attrs.evolve(self, values=values, pinned=self.pinned | {int(place)})

    def releasing(self, places: frozenset[int]) -> Self:
        """The same with these decays no longer held."""
        return attrs.evolve(self, pinned=self.pinned - places)

    def fixing(self, index: int, value: float, note: str) -> Self:
        """The same with the free coefficient at `index` fixed, for the reason in `note`."""
        place = np.flatnonzero(self.free)[index]
        values, free = self.values.copy(), self.free.copy()
        values[place], free[place] = value, False
        if np.isinf(value) and place + 1 in self.specification.decays:
            free[place + 1] = False
        return attrs.evolve(self, values=values, free=free, notes=(*self.notes, note))

    def holding(self, blocked: np.ndarray) -> Self:
        """The same with the decays that are `blocked` fixed where they are."""
        problem = self
        for index in np.flatnonzero(blocked)[::-1]:
            value = self.values[self.free][index]
            cause = f"is at its lower bound, {value:g}"
            if np.flatnonzero(self.free)[index] in self.pinned:
                cause = f"is hardly determined, and is held at {value:g}, which the data allow"
            note = (
                f"{self.free_names[index]} {cause}, so it has no standard error, and the others "
                "treat it as known."
            )
            problem = problem.fixing(int(index), value, note)
        return problem

    def with_free_decays(self) -> Self:
        """The same with each decay free, unless its term's weight is not."""
        free = self.free.copy()
        for place in self.specification.decays:
            free[place] = free[place - 1]
        return attrs.evolve(self, free=free)
