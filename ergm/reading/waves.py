"""The waves of a network, from a source for each or from one that holds them all."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, TooLargeError, listing
from ergm.reading.checking import CheckedTies
from ergm.reading.networks import listed_ties, node_table
from ergm.reading.node_tables import times_listed
from ergm.reading.options import Options
from ergm.reading.parts import Part, checked_parts, described, options_for, with_options
from ergm.reading.selection import add_spells, distinct_values, role_of, rows_of, select
from ergm.reading.spells import moment
from ergm.reading.ties import Ties, counted
from ergm.runtime.memory import collector_paused

MAX_WAVES = 1000

_REFUSED = {"time": "times= chooses its waves.", "response": "Its ties are binary."}


@attrs.frozen
class Waves:
    """What was read, with the time of each wave."""

    waves: list[CheckedTies]
    times: list[Any]

    @property
    def description(self) -> str:
        """A line that says what was read."""
        return described(
            self.waves, f"{counted(len(self.waves), 'wave')} at {listing(self.times, 8)}"
        )


@collector_paused()
def read_waves(source: Any, times: Any = None, **settings: Any) -> Waves:
    """All of `read_series` but joining the waves."""
    options = options_for("A series", settings, _REFUSED)
    times = None if times is None else list(Options(time=times).time)
    if isinstance(source, list | tuple):
        listed, times = _of_each(source, options, times)
    else:
        listed, times = _of_one(source, options, times)
    if len(listed) < 2:
        found = f"only one wave, {times[0]!r}," if times else "no wave with ties,"
        raise InputError(f"There is {found} and a series needs two. Give the others too.")
    waves = checked_parts(listed)
    if {wave.kind for wave in waves} == {"directed", "undirected"}:
        # A directed wave may happen to be symmetric.
        with suppress(InputError):
            return read_waves(source, times, **settings | {"directed": True})
    return Waves(waves, times)


def _of_each(
    given: Sequence[Any], options: Options, times: list[Any] | None
) -> tuple[list[Part], list[Any]]:
    if not given or (times is not None and len(times) != len(given)):
        raise InputError("Give a source for each wave, and with times= a time for each source.")
    waves, when = [], times
    for k, item in enumerate(given):
        source, settings = with_options(item)
        table = node_table(source, own := options_for("A series", settings, _REFUSED, options))
        select(ties := listed_ties(source, table, own), own)
        if table is not None and (listed := times_listed(table, ties, own)):
            when = when or _in_order(listed, table.origin)
            if len(when) != len(given):
                raise InputError(
                    f"{table.origin} has the waves {listing(when, 10)}, and there are "
                    f"{len(given)} networks. Say which is which with times=[...]."
                )
            own = attrs.evolve(own, time=when[k])
        waves.append(Part(source, ties, table, own))
    return waves, when or list(range(len(given)))


def _of_one(source: Any, options: Options, times: list[Any] | None) -> tuple[list[Part], list[Any]]:
    table = node_table(source, options)
    whole = listed_ties(source, table, attrs.evolve(options, time="all"))
    # Some formats keep their waves apart, and their readers choose one.
    is_apart = "time" in whole.chosen or whole.tie_spells or not whole.edge_attributes
    add_spells(whole)
    named = [name for name in whole.edge_attributes if role_of(name) == "time"]
    if times is None:
        times = _times_in(whole, named)
        if table is not None and named:  # A wave without ties shows only there.
            listed = [
                x for x in times_listed(table, whole, options) if not rows_of(times, [x]).any()
            ]
            times = _in_order([*times, *listed], whole.origin)
    if len(times) > MAX_WAVES:
        raise TooLargeError(
            f"There are {len(times):,} waves, and the limit is {MAX_WAVES:,}. Group the times."
        )
    waves = []
    for time in times:
        own = attrs.evolve(options, time=time)
        ties = listed_ties(source, table, own) if is_apart else whole.copy()
        has_no_ties = named and not any(
            rows_of(whole.edge_attributes[x], [time]).any() for x in named
        )
        if (
            has_no_ties
            and table is not None
            and rows_of(times_listed(table, whole, own), [time]).any()
        ):
            ties.keep(np.arange(0))
        else:
            select(ties, own)
        waves.append(Part(source, ties, table, own))
    return waves, [_plain(time) for time in times]


def _times_in(ties: Ties, named: list[str]) -> list[Any]:
    """The waves that the data themselves show."""
    if len(named) > 1:
        raise InputError(
            f"{ties.origin} has times in each of {listing(named)}. Keep the column of the waves."
        )
    if named:
        return _in_order(distinct_values(ties.edge_attributes[named[0]]), ties.origin)
    if ties.tie_spells is None:
        raise InputError(
            f"{ties.origin} shows no waves. Give its ties a column 'wave', or columns 'start' and "
            "'end'; or name its waves with times=[...]; or give a file for each wave."
        )
    starts, ends = np.array([*chain(*ties.tie_spells.spells), (np.nan, np.nan)]).T
    # A spell without length ends just after its moment.
    bounds = np.append(starts, ends.round(9))
    bounds = bounds[np.isfinite(bounds)]
    if not len(bounds) or (bounds % 1).any() or np.ptp(bounds) > MAX_WAVES:
        raise InputError(
            f"{ties.origin} has spells. Say at which moments to look at them, as in "
            f"times=[{ties.tie_spells.example!r}, ...]."
        )
    first, last = int(bounds.min()), int(bounds.max())
    # Where every spell ends, the last end is that of the study.
    is_over = not ((starts <= last) & (ends > last)).any()
    return list(range(first, last + 1 - is_over))


def _plain(time: Any) -> Any:
    """A time as a number if it is one, or else as text."""
    with suppress(ValueError):
        if math.isfinite(number := float(str(time))):
            return int(number) if number.is_integer() else number
    return str(time).removesuffix(" 00:00:00")


def _in_order(times: list[Any], origin: str) -> list[Any]:
    """Numbers, dates, or names such as w1 and w2, sorted."""
    with suppress(InputError):
        return sorted(times, key=moment)
    parts = [re.fullmatch(r"(\D*)(\d+)", str(time).casefold()) for time in times]
    if all(parts) and len({part[1].strip() for part in parts if part}) == 1:
        return [time for _, time in sorted(zip((int(p[2]) for p in parts if p), times))]
    raise InputError(
        f"{origin} has the waves {listing(times, 10)}, whose order is not clear. Give it, as in "
        f"times={list(map(str, times[:10]))}."
    )
