"""Choosing one relation, wave or time from data that hold several."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from ergm.errors import InputError, listing
from ergm.reading.options import Options, SeveralParts
from ergm.reading.spells import Spells, moment, spell
from ergm.reading.ties import Ties
from ergm.spelling import folded, key

_ROLES = {
    "time": "wave time timestamp timepoint t date datetime year month week day period round",
    "relation": "relation relations relationship type kind layer sign",
}
_SPELL_ENDS = {"start": "start onset begin", "end": "end terminus stop"}
# Columns such as sender_type describe a node.
_OF_NODES = ["source", "target", "sender", "receiver", "ego", "alter", "from", "to", "birth"]
_MOST_RELATIONS = 50


def role_of(heading: str) -> str | None:
    """What a heading says that its column holds: "time", "relation", "start", "end" or nothing."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    words = [word for word in words if word not in ("id", "no", "nr", "number")]
    if not words or words[0] in _OF_NODES:
        return None
    for word, roles in (words[0], _SPELL_ENDS), (words[-1], _ROLES):
        for role, known in roles.items():
            if word in known.split():
                return role
    return None


def choose_parts(origin: str, names: Sequence[Any], options: Options, what: str) -> list[int]:
    """Which of a file's matrices, relations or networks to read, by name or by number from 1."""
    wanted = options.relation or options.time
    if not wanted and len(names) > 1:
        raise SeveralParts(
            f"{origin} holds the {what} {listing(names, 10)}. Choose one, as in "
            f"relation={names[0]!r}.",
            "relation",
            names,
        )
    spelled = [_spelled(name) for name in names]
    if not wanted or _is_all(wanted, spelled):
        return list(range(len(names)))
    places = {str(k + 1): k for k in range(len(names))} | {n: k for k, n in enumerate(spelled)}
    if absent := [each for each in wanted if _spelled(each) not in places]:
        raise InputError(f"{origin} has no {absent[0]!r}. Its {what} are {listing(names, 10)}.")
    return sorted({places[_spelled(each)] for each in wanted})


def part_option(options: Options) -> set[str]:
    """The option that `choose_parts` applies."""
    return {"relation" if options.relation else "time"}


def chosen_moments(options: Options) -> list[float]:
    """The times that were asked for: none if all are, or if no choice was made."""
    return [] if _is_all(options.time, []) else [moment(time) for time in options.time]


def select(ties: Ties, options: Options) -> None:
    """Keep the ties of the chosen relation and time. Refuse to merge several unasked."""
    add_spells(ties)
    _select_by_spells(ties, options)
    _select_by_sign(ties, options)
    for option in "time", "relation":
        wanted = () if option in ties.chosen else getattr(options, option)
        columns = [name for name in ties.edge_attributes if role_of(name) == option]
        if wanted and not _is_all(wanted, []) and not any(_holds(ties, c, wanted) for c in columns):
            columns += _column_holding(ties, columns, wanted, option)
        for name in columns:
            _select_by_column(ties, name, wanted, option)
    if not any(_spelled(each) == "all" for each in (*options.relation, *options.time)):
        for name in _columns_that_tell_repeats_apart(ties):
            _select_by_column(ties, name, options.relation or options.time, "relation")


def relations_in(ties: Ties) -> list[Any]:
    """The relations that a column of the ties names, or the signs of their weights."""
    names = [name for name in ties.edge_attributes if role_of(name) == "relation"]
    columns = {
        name: distinct_values(ties.edge_attributes[name])
        for name in names or _columns_that_tell_repeats_apart(ties)
    }
    if len(varying := [name for name in columns if len(columns[name]) > 1] or [*columns]) > 1:
        raise InputError(
            f"{ties.origin} may have its relations in any of {listing(varying)}. Keep one of these "
            "columns, or head the others otherwise."
        )
    if varying:
        return columns[varying[0]]
    if (ties.weights < 0).any() and (ties.weights > 0).any():
        return ["positive", "negative"]
    raise InputError(
        f"{ties.origin} shows no relations. Give its ties a column 'relation', or name them with "
        "relation=[...], or give a file for each."
    )


def rows_of(column: Sequence[Any] | np.ndarray, wanted: Sequence[Any]) -> np.ndarray:
    """Which values are among the wanted ones, in any spelling."""
    spelled = set(map(_spelled, wanted))
    chosen = {value: _spelled(value) in spelled for value in set(column)}
    return np.fromiter(map(chosen.__getitem__, column), bool, len(column))


def _spelled(value: Any) -> str:
    return folded(str(key(value))).removesuffix(" 00:00:00")


def _is_all(wanted: Sequence[Any], spelled: Sequence[str]) -> bool:
    return "all" in map(_spelled, wanted) and "all" not in spelled


def distinct_values(column: Sequence[Any]) -> list[Any]:
    """The different values of a column, or none if they are lists and the like."""
    try:
        distinct = dict.fromkeys(column)
    except TypeError:
        return []
    firsts: dict[str, Any] = {}
    for value in distinct:
        if value is not None:
            firsts.setdefault(_spelled(value), value)
    return list(firsts.values())


def _holds(ties: Ties, name: str, wanted: Sequence[Any]) -> bool:
    return bool(rows_of(distinct_values(ties.edge_attributes[name]), wanted).any())


def _column_holding(ties: Ties, named: list[str], wanted: Sequence[Any], option: str) -> list[str]:
    """The one column, under any heading, that has a value which the user asks for."""
    holders = [name for name in ties.edge_attributes if _holds(ties, name, wanted)]
    if len(holders) == 1 and not named:
        return holders
    if named:
        values = distinct_values(ties.edge_attributes[named[0]])
        cause = f"Its column {named[0]!r} holds {listing(values, 10)}"
    elif holders:
        cause = f"That is in each of {listing(holders)}, so head the right column {option!r}"
    else:
        cause = f"Leave out {option}=, or choose a column of values with weight="
    raise InputError(f"{ties.origin} has no {option} {wanted[0]!r}. {cause}.")


def _select_by_column(ties: Ties, name: str, wanted: Sequence[Any], option: str) -> None:
    column = ties.edge_attributes[name]
    values = distinct_values(column)
    if _holds(ties, name, wanted):
        lacking = np.array([value is None for value in column]) & (ties.weights != 0)
        ties.refuse(lacking, f"{{pair}} has no {name!r}. Fill it in, or delete the row.")
        for each in wanted:
            if not any(_holds(ties, other, [each]) for other in ties.edge_attributes) and (
                _spelled(each) != "all"
            ):
                raise InputError(
                    f"{ties.origin} has no {option} {each!r}. Its column {name!r} holds "
                    f"{listing(values, 10)}."
                )
        ties.keep(np.flatnonzero(rows_of(column, wanted)))
    elif len(values) > 1 and not _is_all(wanted, []):
        together = f"ergm.read_networks with by={name!r}"
        if role := role_of(name):
            together = "ergm.read_series" if role == "time" else "ergm.read_layers"
        several = "waves or times" if option == "time" else "relations"
        first = values[0] if isinstance(values[0], int | float) else str(values[0])
        example, merged = ([*wanted, each] if wanted else each for each in (first, "all"))
        raise InputError(
            f"{ties.origin} seems to hold several {several}: {name!r} is {listing(values)}. Choose "
            f"one, as in {option}={example!r}, or merge them with {option}={merged!r}. "
            f"To model them together, use {together}."
        )


def _columns_that_tell_repeats_apart(ties: Ties) -> list[str]:
    """Columns of a few values that differ between the rows of one pair."""
    names = [n for n in ties.edge_attributes if not role_of(n) and n.lower() not in ("id", "key")]
    first = ties.first_mentions(ties.directed is not False) if names else np.arange(0)
    again = np.flatnonzero(first != np.arange(len(first))).tolist()
    return [
        name
        for name in names
        if any(ties.edge_attributes[name][k] != ties.edge_attributes[name][first[k]] for k in again)
        and len(distinct_values(ties.edge_attributes[name]))
        <= min(len(first) // 2 + 1, _MOST_RELATIONS)
    ]


def add_spells(ties: Ties) -> None:
    """Give the ties the spells that their columns of starts and ends state."""
    columns = {role_of(name): column for name, column in ties.edge_attributes.items()}
    if "start" in columns and ties.tie_spells is None:
        starts = columns["start"]
        ends = columns.get("end", [None] * len(starts))
        example = next((start for start in starts if start is not None), 1)
        try:
            spells = [(spell(*each),) for each in zip(starts, ends)]
        except InputError:  # They are no times that we can order.
            ties.edge_attributes["time"] = starts
            return
        ties.tie_spells = Spells(
            spells, example if isinstance(example, int | float) else str(example)
        )


def _select_by_spells(ties: Ties, options: Options) -> None:
    given = [each for each in (ties.tie_spells, ties.node_spells) if each is not None]
    if not given or "time" in ties.chosen:
        return
    if any(
        role_of(name) == "time" and _holds(ties, name, options.time)
        for name in ties.edge_attributes
    ):
        return
    ties.chosen.add("time")
    if not options.time and (varying := [each for each in given if each.vary()]):
        raise InputError(
            f"{ties.origin} holds a network that changes over time. Choose a moment, as in "
            f"time={varying[0].example!r}, or merge all with time='all'."
        )
    if moments := chosen_moments(options):
        if ties.tie_spells is not None:
            ties.keep(np.flatnonzero(ties.tie_spells.at(moments)))
        if ties.node_spells is not None:
            present = ties.node_spells.at(moments)
            places = np.where(present, present.cumsum() - 1, -1)
            ties.renumber(places, list(compress(ties.labels, present)))


def _select_by_sign(ties: Ties, options: Options) -> None:
    """In a signed network, the positive and the negative ties are two relations."""
    signs = {"positive": 1, "negative": -1}
    wanted = [signs[name] for name in map(_spelled, options.relation) if name in signs]
    in_column = any(_holds(ties, name, options.relation) for name in ties.edge_attributes if wanted)
    if wanted and not in_column:
        is_weight = ~np.isin(ties.weights, options.codes) & ~np.isnan(ties.weights)
        chosen = np.abs(ties.weights) * np.isin(np.sign(ties.weights), wanted)
        ties.weights = np.where(is_weight, chosen, ties.weights)
        ties.chosen.add("relation")
