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
        return self._empties + self.terms.gains_by(self.terms.network.network_of, ties)

    @cached_property
    def _empties(self) -> np.ndarray:
        terms = self.terms
        empties = np.zeros((len(terms.network.sizes) or 1, len(terms)))
        for statistic, place in zip(terms.statistics, terms.slices):
            if terms.empty[place].any():
                empties[:, place] = in_each(statistic, terms.network, shared=False).empties
        return empties
