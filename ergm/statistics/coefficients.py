"""Operators that name, fix, tie together or repeat the coefficients of terms."""

import inspect
import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.formulas.interpreter import Expression
from ergm.formulas.values import single, vector_of
from ergm.network.attributes import as_tuple, select
from ergm.network.network import Network
from ergm.runtime import memory
from ergm.statistics.arguments import among, frozen
from ergm.statistics.arithmetic import mapped_names
from ergm.statistics.base import Statistic, Term
from ergm.statistics.combining import Entries, combined, product
from ergm.statistics.curved import is_curved
from ergm.statistics.formula import parse_loop
from ergm.statistics.operators import (
    GivenOffset,
    Offset,
    Operator,
    Shorthand,
    as_operand,
    expand,
    operand_terms,
    refuse_offset,
)
from ergm.statistics.terms import Terms, bind
from ergm.statistics.vocabulary import as_statistics, vocabulary

__all__ = ["Curve", "FixedCoefficients", "For", "Interaction", "Label", "Offset"]


@attrs.frozen
class Interaction(Statistic, dyad_independent=True):
    """The sum over edges of the product of what two dyad-independent terms give that edge.

    In a formula it is ``a:b``, and ``a*b`` stands for ``a + b + a:b``.

    Parameters
    ----------
    left, right
        The terms. There is a value for each pair of their values.
    """

    left: Statistic = attrs.field(converter=as_operand)
    right: Statistic = attrs.field(converter=as_operand)

    def __attrs_post_init__(self) -> None:
        refuse_offset(self.left, self.right)

    def bind(self, network: Network) -> Term:
        left, right = bind(self.left, network), bind(self.right, network)
        for term in (left, right):
            if not term.dyad_independent:
                raise InputError(
                    f"Only dyad-independent terms can interact, and {term.names[0]} depends on "
                    "other edges. Use its own attribute argument, if it has one."
                )
        size = len(left.names) * len(right.names)
        memory.require(200.0 * size, f"An interaction with {size:,} values", "Use fewer levels.")
        return product(left, right, [f"{a}:{b}" for b in right.names for a in left.names])


@attrs.frozen
class Renamed(Operator):
    """A term of which some names are `replaced`."""

    replaced: tuple[tuple[str, str], ...]

    def renamed(self, name: str, network: Network) -> str:
        return dict(self.replaced).get(name, name)

    def bind(self, network: Network) -> Term:
        return self.named(bind(self.statistic, network), network)


@attrs.frozen
class Label(Shorthand, called="Label"):
    """Terms under other names, as in ``Label(~edges, 'Density', 'replace')``.

    Parameters
    ----------
    statistics
        The terms.
    label
        A text, one for each coefficient, or a function of the names. NA leaves a name as it is.
    pos
        "replace", "prepend" or "append"; or "(" to put each name in brackets after the label.
    """

    statistics: tuple[Statistic, ...] = attrs.field(converter=as_statistics)
    label: Any = attrs.field(converter=frozen)
    pos: str = attrs.field(default="(", validator=among("(", "prepend", "append", "replace"))

    def parts(self, network: Network) -> Sequence[Statistic]:
        parts = expand(self.statistics, network)
        groups = [_coefficient_names(each, network) for each in parts]
        names = [name for group in groups for name in group]
        is_function = isinstance(self.label, Expression) or callable(self.label)
        labels = mapped_names(self.label, names) if is_function else list(as_tuple(self.label))
        if len(labels) not in (1, len(names)):
            raise InputError(f"Label needs one label, or one for each of {listing(names)}.")
        forms = {"(": "{}({})", "prepend": "{}{}", "append": "{1}{0}", "replace": "{}"}
        form = forms["replace" if is_function else self.pos]
        new = (x if y is None else form.format(y, x) for x, y in zip(names, labels * len(names)))
        return [Renamed(each, tuple(zip(group, new))) for each, group in zip(parts, groups)]


def _coefficient_names(statistic: Statistic, network: Network) -> Sequence[str]:
    if isinstance(statistic, Offset):
        return _coefficient_names(statistic.statistic, network)
    if is_curved(statistic):
        return statistic.coefficient_names(network)
    return bind(statistic, network).names


@attrs.frozen
class Chosen(Operator, linear=False):
    """The values of a term from `start` up to `stop`."""

    start: int
    stop: int

    def bind(self, network: Network) -> Term:
        terms, columns = Terms([self.statistic], network), np.arange(self.start, self.stop)
        entries = Entries(columns - self.start, columns, np.ones(len(columns)), len(columns))
        return combined(terms, entries, terms.names[self.start : self.stop])


@attrs.frozen
class FixedCoefficients(Shorthand, called="Offset"):
    """Terms of which some coefficients are given here, as in ``Offset(~edges + mutual, -2, 1)``.

    Parameters
    ----------
    statistics
        The terms.
    coef
        The coefficients.
    which
        Whose they are: by position from 1, by name or by a mask. By default all are given.
    """

    statistics: tuple[Statistic, ...] = attrs.field(converter=as_statistics)
    coef: Any = attrs.field(converter=frozen)
    which: Any = attrs.field(default=None, converter=frozen)

    def parts(self, network: Network) -> Sequence[Statistic]:
        terms = operand_terms(self.statistics, network)
        chosen = select(self.which, terms.names, "coefficients of Offset")
        given, parts = dict(zip(chosen, _numbers(self.coef, len(chosen), "coef").tolist())), []
        for statistic, place in zip(terms.statistics, terms.slices):
            for is_given, run in groupby(range(place.start, place.stop), given.__contains__):
                start, stop = (columns := list(run))[0] - place.start, columns[-1] - place.start + 1
                is_whole = len(columns) == place.stop - place.start
                part = statistic if is_whole else Chosen(statistic, start, stop)
                parts.append(GivenOffset(part, [given[k] for k in columns]) if is_given else part)
        return parts


def _numbers(given: Any, count: int, name: str) -> np.ndarray:
    try:
        if not np.isnan(values := np.array(given, float).ravel() * np.ones(count)).any():
            return values
    except TypeError, ValueError:
        pass
    raise InputError(f"{name} must give one number, or {count}, and not {given!r:.80}.")


def _as_parameters(given: Any) -> tuple[tuple[str, float | None], ...]:
    items = given.items() if isinstance(given, Mapping) else as_tuple(given)
    return tuple(item if isinstance(item, tuple) else (str(item), None) for item in items)


@attrs.frozen
class Curve(Shorthand, called="Curve"):
    """Terms whose coefficients are a function of some parameters, which a fit estimates instead.

    For example, ``Curve(~degree(1:3), 'low', 'rep')`` gives three terms one coefficient.

    Parameters
    ----------
    statistics
        The terms.
    params
        The names of the parameters, perhaps with starting values: ``list(a=1, b=0.5)``, or a dict.
    map
        "rep" to repeat the parameters; or a function of them and of the number of coefficients,
        such as ``function(x, n, ...) x[1] * x[2]^(1:n)``; or numbers, which fix the coefficients.
    gradient
        Not needed, as slopes are found numerically.
    minpar, maxpar
        Bounds on the parameters.
    """

    statistics: tuple[Statistic, ...] = attrs.field(converter=as_statistics)
    params: Any = attrs.field(converter=_as_parameters)
    map: Any = attrs.field(converter=frozen)
    gradient: Any = attrs.field(default=None, converter=frozen)
    minpar: Any = attrs.field(default=-math.inf, converter=frozen)
    maxpar: Any = attrs.field(default=math.inf, converter=frozen)

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value of each parameter."""
        count = len(self.params)
        return _numbers(self.minpar, count, "minpar"), _numbers(self.maxpar, count, "maxpar")

    def coefficients(self, point: np.ndarray, size: int) -> np.ndarray:
        """The `size` coefficients of the terms at some values of the parameters."""
        if self.map == "rep":
            return np.resize(point, size)
        if isinstance(self.map, Expression):
            found = self.map.value(vector_of(point.tolist()), single(size))
        else:
            found = self.map(*(point.copy(), size)[: len(inspect.signature(self.map).parameters)])
        values = _numbers(found, size, f"The map of Curve, at {point.tolist()},")
        if np.isinf(values).any():
            raise InputError(f"The map of Curve is infinite at {point.tolist()}. Start elsewhere.")
        return values

    def tangent(self, point: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The slopes of the coefficients, a row for each parameter, and the tangent's intercept."""
        steps = np.diag(2.0**-17 * 2 ** np.ceil(np.log2(np.abs(point).clip(1))))
        ends = [(np.clip(point + s, *self.bounds), np.clip(point - s, *self.bounds)) for s in steps]
        slopes = np.array(
            [
                (self.coefficients(a, size) - self.coefficients(b, size)) / (a - b).sum()
                for a, b in ends
            ]
        )
        return slopes, self.coefficients(point, size) - point @ slopes

    def summarized(self, network: Network) -> Sequence[Statistic]:
        return self.statistics

    def parts(self, network: Network) -> Sequence[Statistic]:
        if not (self.map == "rep" or isinstance(self.map, Expression) or callable(self.map)):
            return [FixedCoefficients(self.statistics, self.map)]
        size, (least, most) = len(terms := operand_terms(self.statistics, network)), self.bounds
        curve = attrs.evolve(self, statistics=terms.statistics)
        if not (self.params and (least < most).all()):
            raise InputError("Curve needs parameters, each with minpar below its maxpar.")
        given = _numbers([0.5 if x is None else x for _, x in self.params], len(least), "params")
        start = np.clip(given, least, most)
        slopes, intercept = self.tangent(start, size)
        bends = np.isfinite([least, most]).any() or not self._is_straight(start, slopes, intercept)
        if not bends:
            slopes, intercept = self.tangent(start := 0 * start, size)
        constant = GivenOffset(Tangent(curve, start, bends, constant=True), [1.0])
        return [Tangent(curve, start, bends), *[constant] * bool(bends or intercept.any())]

    def _is_straight(self, start: np.ndarray, slopes: np.ndarray, intercept: np.ndarray) -> bool:
        ways = np.cos(np.arange(len(start)))
        try:
            return all(
                np.allclose(self.coefficients(x, len(intercept)), x @ slopes + intercept, 1e-7)
                for x in (start + distance * ways for distance in (-30, -3, 0.3, 30))
            )
        except InputError, ArithmeticError:
            return False


@attrs.frozen
class Tangent(Statistic, takes_values=True):
    """What the parameters of a `Curve` multiply near a `point`, or the `constant` rest.

    If the curve `bends`, or has bounds, a model must be made anew at each value of its parameters.
    """

    curve: Curve
    point: tuple[float, ...] = attrs.field(converter=frozen)
    bends: bool = attrs.field(converter=bool)
    constant: bool = False

    def bind(self, network: Network) -> Term:
        terms = operand_terms(self.curve.statistics, network)
        slopes, intercept = self.curve.tangent(np.array(self.point), len(terms))
        names = [name for name, _ in self.curve.params]
        if self.constant:
            return combined(terms, Entries.of([intercept]), [f"offset({','.join(names)})"])
        return combined(terms, Entries.of(slopes), names)


def bending(statistic: Statistic) -> Tangent | None:
    """The `Tangent` that the statistic is, or has within its operators, if that bends."""
    if isinstance(statistic, Operator):
        return bending(statistic.statistic)
    return statistic if isinstance(statistic, Tangent) and statistic.bends else None


def touching(statistic: Any, point: np.ndarray) -> Statistic:
    """A `bending` statistic, at another point."""
    if isinstance(statistic, Operator):
        return statistic.around(touching(statistic.statistic, point))
    return attrs.evolve(statistic, point=point)


def _as_loops(given: Any) -> tuple[tuple[str, Any], ...]:
    return frozen(list(given.items()) if isinstance(given, Mapping) else given)


@attrs.frozen
class For(Shorthand, called="For"):
    """Terms repeated for each value of some variables: ``For(~nodematch(a), a=c('sex', 'race'))``.

    Parameters
    ----------
    formula
        The terms, as text.
    loops
        The values of each variable, by name. In a formula they may be an expression in the node
        attributes, such as ``g=~sort(unique(grade))``.
    """

    formula: str
    loops: Any = attrs.field(converter=_as_loops)

    def parts(self, network: Network) -> Sequence[Statistic]:
        return parse_loop(self.formula, self.loops, vocabulary(), network)
