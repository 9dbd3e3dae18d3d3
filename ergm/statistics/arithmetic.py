"""Sums, products, logarithms and exponentials of statistics."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing, suggestion
from ergm.formulas.interpreter import Expression
from ergm.formulas.values import vector_of
from ergm.network.attributes import AsIs, as_tuple
from ergm.network.network import Network
from ergm.runtime.compiling import Floats
from ergm.statistics.arguments import between, frozen
from ergm.statistics.base import Statistic, Term
from ergm.statistics.combining import Entries, combined
from ergm.statistics.operators import Operator, operand_terms
from ergm.statistics.terms import Terms
from ergm.statistics.totals import PowerProduct, Transform, transformed
from ergm.statistics.vocabulary import as_statistics

# Up to this exponent, a value can be squared without overflow.
_LARGEST_EXPONENT = 300.0

type Weighted = tuple[tuple[Any, tuple[Statistic, ...]], ...]


def _as_weighted(given: Any) -> Weighted:
    items = given if isinstance(given, list | tuple) else [given]
    pairs = (item if isinstance(item, tuple) and len(item) == 2 else (None, item) for item in items)
    return tuple((frozen(weights), as_statistics(statistics)) for weights, statistics in pairs)


def mapped_names(function: Expression | Callable[..., Any], names: Sequence[str]) -> list[Any]:
    """What a function makes of the names: all at once in R, each in turn in Python."""
    if isinstance(function, Expression):
        return list(as_tuple(function.value(vector_of(names))))
    return list(map(function, names))


@attrs.frozen
class _OfFormulas(Statistic, takes_values=True):
    formulas: Weighted = attrs.field(converter=_as_weighted)
    label: Any = attrs.field(converter=frozen)

    def weighted(
        self, network: Network, presets: tuple[str, str]
    ) -> tuple[Terms, Entries, list[str]]:
        """All the terms, the matrix of their weights, and the names of its rows."""
        lists = [operand_terms(statistics, network) for _, statistics in self.formulas]
        blocks = [_entries(w, terms, presets) for (w, _), terms in zip(self.formulas, lists)]
        if len(heights := {block.height for block in blocks}) != 1:
            raise InputError(
                f"The formulas of {type(self).__name__} must give equally many values, and not "
                f"{listing(block.height for block in blocks)}. Put {presets[0]!r} or a matrix on "
                "the left of each."
            )
        starts = np.cumsum([0, *map(len, lists)])
        entries = Entries(
            np.concatenate([block.rows for block in blocks]),
            np.concatenate([block.columns + start for block, start in zip(blocks, starts)]),
            np.concatenate([block.weights for block in blocks]),
            heights.pop(),
        )
        statistics = [each for terms in lists for each in terms.statistics]
        joint = Terms(statistics, network, [part for terms in lists for part in terms.parts])
        return joint, entries, self._names(entries.height, lists[0].names)

    def _names(self, count: int, inner: Sequence[str]) -> list[str]:
        label, prefix = self.label, f"{type(self).__name__}~"
        if isinstance(label, Expression) or callable(label):
            label = mapped_names(label, inner)
        elif isinstance(label, AsIs):
            label, prefix = label.values, ""
        labels = as_tuple(label)
        if len(labels) == 1 < count:
            labels = tuple(f"{labels[0]}{k + 1}" for k in range(count))
        if len(labels) != count:
            raise InputError(
                f"There are {len(labels)} labels for {count} values. Give one, or all."
            )
        return [f"{prefix}{each}" for each in labels]


def _entries(weights: Any, terms: Terms, presets: tuple[str, str]) -> Entries:
    size = len(terms)
    if weights in presets:
        return Entries.of(np.full((1, size), 1 if weights == presets[0] else 1 / size))
    try:
        matrix = np.array(1 if weights is None else weights, float)
        if np.isfinite(matrix).all() and (matrix.ndim < 2 or matrix.shape[1:] == (size,)):
            return (
                Entries.of(matrix) if matrix.ndim == 2 else Entries.scaling(matrix * np.ones(size))
            )
    except TypeError, ValueError:
        pass
    raise InputError(
        f"The weights of {listing(terms.names)} must be a number, {size} numbers, a matrix of "
        f"{size} columns, {presets[0]!r} or {presets[1]!r}.{suggestion(weights, presets)}"
    )


class Sum(_OfFormulas, called="Sum"):
    """The sum of several formulas, value by value: ``Sum(list(~kstar(2), -3~triangle), 'open')``.

    On the left of a formula may stand a weight, one for each value, a matrix that multiplies the
    values, or 'sum' or 'mean' to make them one.

    Parameters
    ----------
    formulas
        A list. In Python an item is a formula, a statistic, or a pair of weights and those.
    label
        The name of the values, one for each, or a function of the first formula's names.
    """

    def bind(self, network: Network) -> Term:
        return combined(*self.weighted(network, ("sum", "mean")))


class Prod(_OfFormulas, called="Prod"):
    """As `Sum`, for a product. The weights are powers, 'prod' or 'geomean'.

    The product is 0 on a graph where some factor is not positive.
    """

    def bind(self, network: Network) -> Term:
        terms, entries, names = self.weighted(network, ("prod", "geomean"))
        _require_within(terms, "Prod", 0, math.inf)
        return transformed(terms, PowerProduct(**entries.fields), names)


def _require_within(terms: Terms, operator: str, least: float, most: float) -> None:
    for name, value in zip(terms.names, terms.observed):
        if not least - 1e-9 <= value <= most:
            bound = f"at least {least:g}" if value < least else f"at most {most:g}"
            raise InputError(
                f"{operator} needs values of {bound}, and {name} is {value:g}. Rescale it with Sum."
            )


class _Logarithm(Transform):
    size: int
    log0: float

    def apply(self, totals: Floats, out: Floats) -> None:
        for k in range(self.size):
            out[k] = math.log(totals[k]) if totals[k] > 0 else self.log0


@attrs.frozen
class Log(Operator, called="Log", linear=False):
    """The natural logarithm of each value of a term.

    Parameters
    ----------
    statistic
        The term.
    log0
        What stands for the logarithm on a graph where the value is not positive.
    """

    log0: float = attrs.field(default=-(sys.float_info.epsilon**-0.5), validator=between(-math.inf))

    def bind(self, network: Network) -> Term:
        _require_within(terms := operand_terms([self.statistic], network), "Log", 0, math.inf)
        logarithm = _Logarithm(size=len(terms), log0=self.log0)
        return transformed(terms, logarithm, [f"Log~{name}" for name in terms.names])


class _Exponential(Transform):
    size: int

    def apply(self, totals: Floats, out: Floats) -> None:
        for k in range(self.size):
            out[k] = math.exp(min(totals[k], _LARGEST_EXPONENT))


class Exp(Operator, called="Exp", linear=False):
    """e to the power of each value of a term, or of 300 on a graph where the value is larger."""

    def bind(self, network: Network) -> Term:
        terms = operand_terms([self.statistic], network)
        _require_within(terms, "Exp", -math.inf, _LARGEST_EXPONENT)
        return transformed(terms, _Exponential(size=len(terms)), [f"Exp~{x}" for x in terms.names])
