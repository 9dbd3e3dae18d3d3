"""What the settings of statistics or constraints hold, and which attributes they may read."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import attrs

from ergm.formulas.interpreter import Expression
from ergm.network.columns import Collapsed, GivenValues
from ergm.runtime.compiling.functions import is_built_in
from ergm.statistics.base import Statistic

#: A user's statistic may read any attribute.
ANY = object()
#: Attributes whose values are computed, and so may depend on the other nodes.
COMPUTED = Expression | Collapsed | GivenValues


def nested(statistics: Any) -> Iterator[Statistic]:
    """The statistics, with those that stand within them at any depth."""
    if isinstance(statistics, Statistic):
        yield statistics
    if attrs.has(type(statistics)):
        statistics = attrs.astuple(statistics, recurse=False)
    for each in statistics if isinstance(statistics, tuple | list) else ():
        yield from nested(each)


def reads_layers(statistics: Any) -> bool:
    """Whether any of the statistics is about layers."""
    return any(each.reads_layers for each in nested(statistics))


def plain_settings(settings: Any) -> Iterator[Hashable]:
    """Every plain value in the settings of statistics. The attributes they read are among them."""
    if isinstance(settings, Statistic) and not is_built_in(type(settings)):
        yield ANY
    if isinstance(settings, COMPUTED):
        yield settings
    elif attrs.has(type(settings)):
        settings = attrs.astuple(settings, recurse=False)
    if isinstance(settings, tuple):
        for each in settings:
            yield from plain_settings(each)
    elif isinstance(settings, str | int):
        yield settings


def attributes_read(readers: Iterable[Any], names: Iterable[Hashable]) -> list[Hashable]:
    """Those of the node attributes that the statistics or constraints may read."""
    if not (names := list(names)):
        return []
    read = set(plain_settings(tuple(readers)))
    if ANY in read or any(isinstance(each, GivenValues) for each in read):
        return names
    inner = (each.attr for each in read if isinstance(each, Collapsed))
    texts = {name for each in read if isinstance(each, Expression) for name in each.names}
    read |= {
        *texts,
        *(attributes_read(inner, names) if any(isinstance(x, Collapsed) for x in read) else ()),
    }
    return [name for name in names if name in read]
