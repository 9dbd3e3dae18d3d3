"""Functions of the value of a tie, summed over dyads. They need valued ties, or a projection."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from ergm.errors import InputError, finite_number, whole_number
from ergm.network.attributes import as_tuple
from ergm.network.graph import Graph
from ergm.network.network import Network, no_edges
from ergm.network.references import LOG_FACTORIALS, log_factorial
from ergm.runtime.compiling import Floats
from ergm.runtime.compiling.machine import keep_scalar
from ergm.spelling import label
from ergm.statistics.arguments import between, flag
from ergm.statistics.base import Change, Term
from ergm.statistics.terms import Terms
from ergm.statistics.valued import ValuedStatistic, require_values, require_within

__all__ = [
    "CDF",
    "CMB",
    "CMP",
    "AtLeast",
    "AtMost",
    "EqualTo",
    "GreaterThan",
    "InInterval",
    "NonZero",
    "SmallerThan",
    "ValueSum",
]

#: The least network on which a function of values can be tried.
ONE_DYAD = Network(range(2), response="value", values=np.empty(0))


class OfValues(ValuedStatistic, dyad_independent=True):
    """The sum over dyads of a function of their value."""

    #: Whether that function is always 0 or 1.
    counts: ClassVar[bool] = False

    def of_one(self, network: Network) -> Term:
        """The term, with `empty` as it is for a single dyad."""
        raise NotImplementedError

    def bind(self, network: Network) -> Term:
        require_values(self, network)
        term, dyads = self.of_one(network), network.dyads_within
        return attrs.evolve(
            term, empty=dyads * term.empty, dyad_independent=True, features=np.zeros(network.n)
        )

    def function(self, values: np.ndarray) -> np.ndarray:
        """A row of results for each of these values, which are not negative."""
        terms = Terms([self], ONE_DYAD)
        dyads = np.tile(np.arange(2, dtype=np.int32), (len(values), 1))
        return terms.empty + terms.change_statistics(no_edges(), dyads, values)


class EdgeChange(Change):
    """Every edge adds the same amount."""

    amount: float

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        out[0] += self.amount


class PowerChange(Change):
    """The value, to a power."""

    power: float

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        value = graph.tie
        if self.power == 1 or self.power == 2:
            out[0] += value if self.power == 1 else value * value
        else:
            out[0] += math.sqrt(value) if self.power == 0.5 else value**self.power


@attrs.frozen
class ValueSum(OfValues, called="sum"):
    """The sum of the values.

    Parameters
    ----------
    pow
        A power to which each is raised first.
    """

    pow: float = attrs.field(default=1, validator=between(0))

    def names(self, network: Network) -> Sequence[str]:
        return ["sum" if self.pow == 1 else f"sum{label(self.pow)}"]

    def of_one(self, network: Network) -> Term:
        if self.pow == 0:
            return Term(self.names(network), EdgeChange(amount=0.0), 1.0)
        if not float(self.pow).is_integer():
            require_within(self.names(network)[0], network, 0)
        return Term(self.names(network), PowerChange(power=self.pow))


@attrs.frozen
class NonZero(OfValues, counts=True):
    """The number of dyads whose value is not 0. On valued ties, `edges` means this too."""

    def of_one(self, network: Network) -> Term:
        return Term(self.names(network), EdgeChange(amount=1.0))


class IntervalChange(Change):
    """Whether the value lies in each of `count` closed intervals, less whether 0 does."""

    count: int
    lows: Floats
    highs: Floats

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        for k in range(self.count):
            keep_scalar()
            low, high = self.lows[k], self.highs[k]
            out[k] += 1.0 * (low <= graph.tie <= high) - (low <= 0 <= high)


def _within(names: Sequence[str], lows: Any, highs: Any, brackets: str = "[]") -> Term:
    lows, highs = ends = np.array(np.broadcast_arrays(lows, highs), float).reshape(2, -1)
    lows = np.nextafter(lows, np.inf) if brackets[0] == "(" else lows
    highs = np.nextafter(highs, -np.inf) if brackets[1] == ")" else highs
    return Term(
        names,
        IntervalChange(count=len(names), lows=lows, highs=highs),
        1.0 * ((lows <= 0) & (highs >= 0)),
        breaks=tuple(ends[np.isfinite(ends)].tolist()),
    )


def _thresholds(given: Any) -> tuple[float, ...]:
    return tuple(finite_number(each, "threshold") for each in as_tuple(given) or [given])


@attrs.frozen
class _Beyond(OfValues, counts=True):
    above: ClassVar[bool]
    brackets: ClassVar[str]

    threshold: tuple[float, ...] = attrs.field(default=0, converter=_thresholds)

    def names(self, network: Network) -> Sequence[str]:
        return [f"{type(self).__name__.lower()}.{label(each)}" for each in self.threshold]

    def of_one(self, network: Network) -> Term:
        lows, highs = (self.threshold, np.inf) if self.above else (-np.inf, self.threshold)
        return _within(self.names(network), lows, highs, self.brackets)


class AtLeast(_Beyond, above=True, brackets="[]"):
    """For each threshold, the number of dyads whose value is at least that."""


class AtMost(_Beyond, above=False, brackets="[]"):
    """For each threshold, the number of dyads whose value is at most that."""


class GreaterThan(_Beyond, above=True, brackets="()"):
    """For each threshold, the number of dyads whose value is greater."""


class SmallerThan(_Beyond, above=False, brackets="()"):
    """For each threshold, the number of dyads whose value is smaller."""


@attrs.frozen
class EqualTo(OfValues, counts=True):
    """The number of dyads whose value is within `tolerance` of `value`."""

    value: float = attrs.field(default=0, validator=between(-math.inf))
    tolerance: float = attrs.field(default=0, validator=between(0))

    def names(self, network: Network) -> Sequence[str]:
        return [f"equalto.{label(self.value)}.pm.{label(self.tolerance)}"]

    def of_one(self, network: Network) -> Term:
        ends = self.value - self.tolerance, self.value + self.tolerance
        return _within(self.names(network), *ends)


def _brackets(given: Any) -> str:
    if given in ("()", "(]", "[)", "[]"):
        return given
    if len(ends := as_tuple(given)) in (1, 2) and all(end in (True, False) for end in ends):
        return "[("[bool(ends[0])] + "])"[bool(ends[-1])]
    raise InputError(f"open must be TRUE or FALSE for each end, or such as '[)', not {given!r}.")


@attrs.frozen
class InInterval(OfValues, counts=True):
    """The number of dyads whose value lies between `lower` and `upper`.

    Parameters
    ----------
    open
        Whether each end is left out, as two booleans or as brackets.
    """

    lower: float = attrs.field(default=-math.inf, converter=float)
    upper: float = attrs.field(default=math.inf, converter=float)
    open: str = attrs.field(default="()", converter=_brackets)

    def names(self, network: Network) -> Sequence[str]:
        ends = f"{label(self.lower)},{label(self.upper)}".replace("inf", "Inf")
        return [f"ininterval{self.open[0]}{ends}{self.open[1]}"]

    def of_one(self, network: Network) -> Term:
        return _within(self.names(network), self.lower, self.upper, self.open)


@attrs.frozen
class CDF(OfValues, counts=True):
    """For each value from `min` to `max` in steps of `by`, the number of dyads with at most that.

    Parameters
    ----------
    margin, nmax
        By default the steps follow the network's values. They go this share of their range beyond
        them, and there are at most `nmax`.
    """

    min: float | None = None
    max: float | None = None
    by: float | None = None
    margin: float = attrs.field(default=0.1, validator=between(0))
    nmax: int = attrs.field(default=100, validator=between(2, 10_000))

    def of_one(self, network: Network) -> Term:
        assert network.values is not None
        seen = np.unique(network.values) if len(network.values) else np.zeros(1)
        grain = np.diff(seen).min() if len(seen) > 1 else 1.0
        margin = math.ceil(self.margin * np.ptp(seen) / grain) * grain
        low = seen[0] - margin if self.min is None else finite_number(self.min, "min")
        high = seen[-1] + margin if self.max is None else finite_number(self.max, "max")
        step = grain * max(1, math.ceil((high - low) / grain / (self.nmax - 1)))
        step = step if self.by is None else finite_number(self.by, "by")
        if not (step > 0 and 0 <= high - low < 10_000 * step):
            raise InputError("cdf needs min ≤ max, and fewer than 10,000 steps of by > 0.")
        points = low + step * np.arange(int((high - low) / step + 1e-9) + 1)
        return _within([f".gof.cdf#{point:.15g}" for point in points], -np.inf, points)


class FactorialChange(Change):
    """The log-factorials of the value and of the `trials` that it leaves, less those of 0."""

    log_factorials: Floats
    trials: float
    #: Where the second goes.
    place: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        table = self.log_factorials
        out[0] += log_factorial(table, graph.tie)
        if self.trials:
            left = log_factorial(table, self.trials - graph.tie)
            out[self.place] += left - log_factorial(table, self.trials)


@attrs.frozen
class CMP(OfValues, called="CMP"):
    """The sum of log(value!). With the Poisson reference it gives Conway–Maxwell–Poisson counts.

    A positive coefficient spreads them more, and a negative one less.
    """

    def of_one(self, network: Network) -> Term:
        require_within("CMP", network, 0)
        return Term(["CMP"], FactorialChange(log_factorials=LOG_FACTORIALS))


def _trials(given: Any) -> int:
    return whole_number(given, "trials", 1)


@attrs.frozen
class CMB(OfValues, called="CMB"):
    """The sum of log(value!) + log((trials − value)!) − log(trials!).

    With the Binomial reference, a positive coefficient spreads the values more.

    Parameters
    ----------
    coupled
        If FALSE, the first part is a statistic of its own.
    """

    trials: int = attrs.field(converter=_trials)
    coupled: bool = attrs.field(default=True, validator=flag)

    def of_one(self, network: Network) -> Term:
        require_within("CMB", network, 0, self.trials)
        change = FactorialChange(
            log_factorials=LOG_FACTORIALS, trials=self.trials, place=not self.coupled
        )
        return Term(["CMB"] if self.coupled else ["CMB.y", "CMB.n-y"], change)
