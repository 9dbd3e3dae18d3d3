"""The penalty of a tapered model (Fellows and Handcock, 2017), as a statistic of its own."""

from collections.abc import Iterable

import attrs
import numpy as np

from ergm.network.network import Network
from ergm.runtime.compiling import Floats
from ergm.statistics.base import Statistic, Term
from ergm.statistics.terms import Terms
from ergm.statistics.totals import Transform, transformed

NAME = "offset(taper)"


class _Penalty(Transform):
    size: int
    strengths: Floats
    centers: Floats

    def apply(self, totals: Floats, out: Floats) -> None:
        out[0] = 0.0
        for k in range(self.size):
            out[0] -= self.strengths[k] * (totals[k] - self.centers[k]) ** 2


@attrs.frozen
class Taper(Statistic, takes_values=True):
    """-Σ (s - μ)² / (r² max(1, |μ|)) over the values s of `statistics`, with μ as observed."""

    statistics: tuple[Statistic, ...] = attrs.field(converter=tuple[Statistic, ...])
    r: float

    def strengths(self, centers: np.ndarray) -> np.ndarray:
        """The factor of each squared gap."""
        return 1 / (self.r**2 * np.maximum(1, np.abs(centers)))

    def bind(self, network: Network) -> Term:
        centers = (terms := Terms(self.statistics, network)).observed
        return penalty(terms, centers, self.strengths(centers))


def penalty(terms: Terms, centers: np.ndarray, strengths: np.ndarray) -> Term:
    """Minus the sum of the statistics' squared gaps from their centres, each by its strength."""
    transform = _Penalty(size=len(terms), strengths=strengths, centers=centers)
    return transformed(terms, transform, [NAME])


def strengths_in(terms: Terms) -> np.ndarray:
    """The factor of each statistic's squared gap, which is 0 if it is not tapered."""
    strengths = np.zeros(len(terms))
    if taper := taper_of(terms.statistics):
        for statistic, place in zip(terms.statistics, terms.slices):
            if any(statistic is each or statistic == each for each in taper.statistics):
                strengths[place] = taper.strengths(terms.observed[place])
    return strengths


def taper_of(statistics: Iterable[Statistic]) -> Taper | None:
    """The `Taper` among the statistics, if there is one."""
    return next((each for each in statistics if isinstance(each, Taper)), None)
