"""A proposal for the value of a tie: a histogram of the values that ties are likely to have."""

import math
from typing import Self

import numpy as np

from ergm.network.references import Reference
from ergm.runtime.compiling import Floats, Struct, helper
from ergm.runtime.compiling.machine import keep_scalar
from ergm.runtime.streams import Random

_SINGLE_COUNTS, _QUANTILES = 16, 24
_EVEN_SHARE = 0.04


class Histogram(Struct):
    """`count` cells, even within. A whole number v fills the stretch from v to v + 1."""

    count: int
    discrete: int
    #: The lower end of each cell and then the upper end of the last; the probability below each.
    ends: Floats
    levels: Floats
    densities: Floats

    @classmethod
    def of(cls, ends: np.ndarray, levels: np.ndarray, discrete: bool) -> Self:
        """The histogram with these ends and levels."""
        densities = np.diff(levels) / np.diff(ends)
        return cls(
            count=len(densities), discrete=discrete, ends=ends, levels=levels, densities=densities
        )

    @classmethod
    def fitted(cls, values: np.ndarray, reference: Reference) -> Self:
        """One that follows some nonzero values, and has a little weight well beyond them."""
        ordered = np.sort(values)
        quantiles = ordered[np.linspace(0, len(ordered) - 1, _QUANTILES, dtype=int)]
        low, high = ordered[0], ordered[-1]
        beyond = (high - low or abs(high)) * 2.0 ** np.arange(-2, 2)
        ends = np.concatenate([quantiles, low - beyond, high + beyond])
        if reference.discrete:
            few = min(_SINGLE_COUNTS, 2 * max(high, -low) + 2)
            ends = np.concatenate([np.floor(ends), [high + 1], np.arange(-few, few + 2)])
        ends = np.unique(ends.clip(reference.low, reference.high + reference.discrete))
        allowed = (ends[:-1] != 0) | (not reference.discrete)
        shares = np.diff(np.searchsorted(ordered, ends)) / len(ordered)
        levels = np.cumsum([0, *(shares + _EVEN_SHARE / len(shares)) * allowed])
        return cls.of(ends, levels / levels[-1], reference.discrete)

    @Struct.method
    def draw(self, random: Random) -> tuple[float, float]:
        """A value, and its probability or density."""
        level = random.uniform()
        cell = _cell(self.levels, self.count, level)
        value = self.ends[cell] + (level - self.levels[cell]) / self.densities[cell]
        value = min(math.floor(value), self.ends[cell + 1] - 1) if self.discrete else value
        return value, self.densities[cell]

    @Struct.method
    def density(self, value: float) -> float:
        """The probability or density of a value."""
        if not self.ends[0] <= value < self.ends[self.count]:
            return 0.0
        return self.densities[_cell(self.ends, self.count, value)]


@helper
def _cell(starts: Floats, count: int, point: float) -> int:
    """The last of `count` cells that starts at or below the point."""
    cell = 0
    while count > 1:
        keep_scalar()
        half = count >> 1
        cell += half * (starts[cell + half] <= point)
        count -= half
    return cell
