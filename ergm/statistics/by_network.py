"""The part of each network of a union in its statistics."""

from functools import cached_property

import attrs
import numpy as np

from ergm.network.compact import Ties
from ergm.statistics.pooled import in_each
from ergm.statistics.terms import Terms


@attrs.frozen(eq=False, slots=False)
class NetworkStatistics:
    """Terms that add up over the networks of a union, evaluated in each."""

    terms: Terms

    def evaluate(self, ties: Ties) -> np.ndarray:
        """A row of statistics for each network."""
        return self._empties + self.terms.gains_by(self._groups, ties)

    @cached_property
    def _groups(self) -> np.ndarray:
        sizes = self.terms.network.sizes or [self.terms.network.n]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def _empties(self) -> np.ndarray:
        terms = self.terms
        empties = np.zeros((self._groups[-1] + 1, len(terms)))
        for statistic, place in zip(terms.statistics, terms.slices):
            if terms.empty[place].any():
                empties[:, place] = in_each(statistic, terms.network, shared=False).empties
        return empties
