"""What infinite coefficients leave of a sample space."""

from typing import Self

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.space import SampleSpace
from ergm.statistics.terms import Terms

#: Sums that differ by less than this share of their terms differ only by rounding.
ROUNDING = 1e-11


@attrs.frozen(eq=False)
class Support:
    """The graphs on which the statistics with infinite coefficients are most extreme.

    Dyad-independent statistics come first, as they fix dyads like a constraint. The others are
    then as extreme as they can still be. Within each of these two tiers, the signed sum counts.

    Attributes
    ----------
    signs
        A row for each tier, with the signs of its infinite coefficients and otherwise zeros.
    connected
        For each tier, whether single toggles are sure to join the graphs that it allows.
        Forbidding degree 2, for one, cuts degree 1 off from degree 3.
    """

    signs: np.ndarray
    connected: np.ndarray

    @classmethod
    def of(cls, terms: Terms, space: SampleSpace, parameters: np.ndarray) -> Self:
        """The support of a model."""
        signs, independent = np.sign(parameters) * np.isinf(parameters), terms.independent_columns
        tiers = np.array([signs * independent, signs * ~independent])
        monotone = terms.monotone_columns[tiers[1] != 0].all() and np.ptp(tiers[1]) < 2
        return cls(tiers, np.array([True, monotone]) & space.dyad_independent | ~tiers.any(axis=1))

    @property
    def infinite(self) -> np.ndarray:
        """Which coefficients are infinite."""
        return self.signs.sum(axis=0) != 0

    @property
    def is_whole(self) -> bool:
        """Whether no coefficient is infinite."""
        return not self.signs.any()

    def pull(self, gaps: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
        """For each row of differences in the statistics, which way infinity pulls: 1, -1 or 0.

        `sizes` are those of the statistics, if the differences carry their rounding.
        """
        pull = np.zeros(gaps.shape[:-1])
        for signs in self.signs[self.signs.any(axis=1)]:
            parts = gaps[..., signs != 0] * signs[signs != 0]
            size = np.abs(parts).sum(axis=-1) if sizes is None else sizes @ np.abs(signs)
            total = parts.sum(axis=-1)
            pull = np.where(pull == 0, np.sign(total) * (np.abs(total) > ROUNDING * size), pull)
        return pull

    def holds(self, statistics: np.ndarray) -> np.ndarray:
        """Which of the graphs with these statistics, a row for each, are the most extreme."""
        held = np.ones(len(statistics), bool)
        for signs in self.signs[self.signs.any(axis=1)]:
            sums = statistics @ signs
            held &= sums >= sums[held].max() - ROUNDING * np.abs(sums).max()
        return held


def impossible_offsets() -> InputError:
    """The error for infinite offsets that rule out the data."""
    return InputError(
        "The infinite offsets give the observed network probability zero: it has ties that they "
        "forbid, or lacks ties that they require. Make them finite, or correct the network."
    )
