"""Which attributes the settings of statistics or constraints may read."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import attrs

from ergm.formulas.interpreter import Expression
from ergm.network.columns import Collapsed, GivenValues
from ergm.runtime.compiling.functions import is_built_in
from ergm.statistics.base import Statistic

#: A user's statistic may read any attribute.
ANY = object()


def plain_settings(settings: Any) -> Iterator[Hashable]:
    """Every plain value in the settings of statistics. The attributes they read are among them."""
    if isinstance(settings, Statistic) and not is_built_in(type(settings)):
        yield ANY
    if isinstance(settings, Expression | Collapsed | GivenValues):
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
