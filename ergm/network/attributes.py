"""Node attributes as numbers and categories, and statnet's ways of choosing among levels."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing, suggestion, whole_number
from ergm.formulas.interpreter import Expression
from ergm.formulas.values import vector_of
from ergm.network.columns import (
    Attribute,
    Collapsed,
    Column,
    columns,
    known_values,
    require_one_kind,
    sorted_levels,
)
from ergm.network.network import Network
from ergm.spelling import alphabetical, label

_BOOLEANS = (bool, np.bool_)


def as_tuple(value: Any) -> tuple[Any, ...]:
    """The items of a vector, or one value as a vector of length one."""
    if isinstance(value, np.ndarray):
        return tuple(value.ravel(order="F").tolist())
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


@attrs.frozen
class AsIs:
    """Levels given by value, where bare numbers would be positions: R's ``I(...)``."""

    values: tuple[Any, ...] = attrs.field(converter=as_tuple)


def _level_count(count: Any) -> int:
    return whole_number(count, "A count of levels", 1)


@attrs.frozen
class BySize:
    """The `count` most or least frequent levels. Negated, it means all the others."""

    largest: bool
    count: int = attrs.field(default=1, converter=_level_count)
    negated: bool = False

    def __call__(self, count: int) -> BySize:
        return attrs.evolve(self, count=count)

    def __neg__(self) -> BySize:
        return attrs.evolve(self, negated=not self.negated)


LARGEST, SMALLEST = BySize(largest=True), BySize(largest=False)
#: What formulas call these.
LEVEL_WORDS = {"LARGEST": LARGEST, "SMALLEST": SMALLEST}
LEVEL_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": lambda x: AsIs(x),
    "LARGEST": lambda n=1: LARGEST(n),
    "SMALLEST": lambda n=1: SMALLEST(n),
    "COLLAPSE_SMALLEST": lambda object, n, into: Collapsed(object, n, into),
}


@attrs.frozen(eq=False)
class Categories:
    """A categorical attribute.

    Attributes
    ----------
    name
        The attribute's name, as it appears in the names of statistics.
    levels
        The values, in order.
    codes
        For each node, the position of its value in `levels`, or -1 if it is not there.
    """

    name: str
    levels: Sequence[Any]
    codes: np.ndarray

    @property
    def labels(self) -> list[str]:
        """The levels as text."""
        return [label(level) for level in self.levels]

    def names(self, stem: str, per_level: bool = False) -> list[str]:
        """The name of a statistic of this attribute, or of one for each level."""
        suffixes = [f".{level}" for level in self.labels] if per_level else [""]
        return [f"{stem}.{self.name}{suffix}" for suffix in suffixes]

    def select(self, levels: Any, argument: str = "levels") -> Categories:
        """Keep the levels that a statnet `levels` argument chooses, in its order."""
        sizes = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]
        chosen = select(levels, self.levels, f"{argument} of {self.name!r}", sizes)
        codes = ranks(chosen, len(self.levels))[self.codes]
        return Categories(self.name, [self.levels[k] for k in chosen], codes)


def numeric(network: Network, attr: Attribute, mode: int | None = None) -> list[tuple[str, Any]]:
    """The name and the numbers of each column, on the nodes in `mode` or on all. Others get 0."""
    return [(each.name, _numbers(network, each, mode)) for each in columns(network, attr, mode)]


def one_number(network: Network, attr: Attribute, mode: int | None = None) -> tuple[str, Any]:
    """As `numeric`, for a term that takes one column."""
    first, *others = found = numeric(network, attr, mode)
    if others:
        raise InputError(
            f"This term needs one attribute, not {listing(dict(found))}. Use a term for each."
        )
    return first


def _numbers(network: Network, given: Column, mode: int | None) -> np.ndarray:
    name, (nodes, values) = given.name, known_values(network, given, mode)
    if not all(issubclass(kind, (numbers.Real, np.bool_)) for kind in set(map(type, values))):
        example = next(v for v in values if not isinstance(v, (numbers.Real, np.bool_)))
        raise InputError(
            f"The attribute {name!r} must be numeric here, but it holds {example!r}. Convert it "
            "to numbers, or use a term for categories, such as nodefactor or nodematch."
        )
    column = np.zeros(network.n)
    column[nodes] = values
    if (infinite := np.isinf(column)).any():
        raise InputError(
            f"The attribute {name!r} is infinite on nodes "
            f"{listing(compress(network.labels, infinite))}. Give them finite values."
        )
    return column


def categorical(network: Network, attr: Attribute, mode: int | None = None) -> Categories:
    """An attribute of the nodes in `mode`, or of all, with its levels sorted as R sorts them.

    Several attributes are joined with dots into one.
    """
    parts = [_categories(network, each, mode) for each in columns(network, attr, mode)]
    if len(parts) == 1:
        return parts[0]
    nodes = np.flatnonzero(parts[0].codes >= 0)
    rows = np.column_stack([part.codes[nodes] for part in parts])
    combinations, inverse = np.unique(rows, axis=0, return_inverse=True)
    labels = [part.labels for part in parts]
    joined = [".".join(own[k] for own, k in zip(labels, row)) for row in combinations.tolist()]
    order = sorted(range(len(joined)), key=lambda k: alphabetical(joined[k]))
    codes = np.full(network.n, -1, np.int32)
    codes[nodes] = ranks(order, len(order))[inverse.ravel()]
    name = attr.text if isinstance(attr, Expression) else ".".join(part.name for part in parts)
    return Categories(name, [joined[k] for k in order], codes)


def sides_of(network: Network, attr: Attribute) -> Sequence[Attribute]:
    """The two sides of an attribute such as ``grade ~ sex``, or else the attribute alone."""
    if isinstance(attr, str) and "~" in attr and attr not in network.attributes:
        attr = Expression(attr)
    return attr.sides if isinstance(attr, Expression) else [attr]


def label_of(network: Network, attr: Attribute) -> str:
    """What the names of statistics call an attribute."""
    if isinstance(attr, Expression):
        return attr.text
    return ".".join(column.name for column in columns(network, attr))


def select(choice: Any, levels: Sequence[Any], what: str, sizes: Any = None) -> list[int]:
    """The positions, from 0, of the levels that `choice` picks.

    As in statnet, None and True pick all; numbers count from 1, and negative ones leave
    out; booleans are a mask; strings and `AsIs` give values.
    """
    everything = range(len(levels))
    if isinstance(choice, Expression):
        choice = choice.value(vector_of(levels), words=LEVEL_WORDS, functions=LEVEL_FUNCTIONS)
    if choice is None:
        return list(everything)
    if isinstance(choice, BySize):
        if sizes is None:
            raise InputError(f"The {what} cannot be chosen by size. Give positions instead.")
        order = np.argsort(sizes, kind="stable").tolist()[:: -1 if choice.largest else 1]
        return sorted(order[choice.count :] if choice.negated else order[: choice.count])
    items = choice.values if isinstance(choice, AsIs) else as_tuple(choice)
    if isinstance(choice, AsIs) or not all(isinstance(x, (numbers.Real, np.bool_)) for x in items):
        chosen = _by_value(items, levels, what)
    elif items and all(isinstance(item, _BOOLEANS) for item in items):
        if len(levels) % len(items):
            raise InputError(
                f"The mask for the {what} needs {len(levels)} values: {len(items)} given."
            )
        chosen = [k for k in everything if items[k % len(items)]]
    else:
        chosen = _by_position(items, levels, what)
    if len(set(chosen)) < len(chosen):
        raise InputError(f"Some of the {what} are chosen twice. Give each once.")
    return chosen


def _categories(network: Network, column: Column, mode: int | None) -> Categories:
    nodes, values = known_values(network, column, mode)
    require_one_kind(
        column.name, distinct := {*values, *column.further}, allow_twins=network.was_saved
    )
    stated = column.order
    levels = sorted_levels(distinct) if stated is None else [x for x in stated if x in distinct]
    position = dict(zip(levels, range(len(levels))))
    codes = np.full(network.n, -1, np.int32)
    codes[nodes] = np.fromiter(map(position.__getitem__, values), np.int32, len(nodes))
    return Categories(column.name, levels, codes)


def ranks(chosen: Sequence[int] | np.ndarray, count: int) -> np.ndarray:
    """Where each of `count` positions lies in `chosen`, or -1. Index -1 gives -1 too."""
    places = np.full(count + 1, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places


def _by_value(items: Sequence[Any], levels: Sequence[Any], what: str) -> list[int]:
    position = {label(level): k for k, level in enumerate(levels)}
    for item in items:
        if label(item) not in position:
            raise InputError(
                f"{item!r} is not among the {what}, which are {listing(levels, 10)}."
                f"{suggestion(item, levels[:10_000])}"
            )
    return [position[label(item)] for item in items]


def _by_position(items: Sequence[Any], levels: Sequence[Any], what: str) -> list[int]:
    if any(not float(item).is_integer() or abs(item) > len(levels) for item in items):
        raise InputError(
            f"Numbers choose among the {what} by position, from 1 to {len(levels)}, so "
            f"{listing(items)} will not do. To choose among {listing(levels, 10)} by value, write "
            "I(...) in a formula or AsIs(...) in Python."
        )
    positions = [int(item) for item in items if item != 0]
    if all(position > 0 for position in positions):
        return [position - 1 for position in positions]
    if any(position > 0 for position in positions):
        raise InputError(f"Positive and negative positions cannot be mixed in the {what}.")
    return sorted(set(range(len(levels))) - {-position - 1 for position in positions})
