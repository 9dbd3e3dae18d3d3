"""The relations of a network, from a source for each or from one that holds them all."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from ergm.errors import InputError, TooLargeError, listing, repeats
from ergm.reading.cells.sheets import plain
from ergm.reading.checking import CheckedTies
from ergm.reading.networks import listed_ties, node_table
from ergm.reading.options import Options, SeveralParts
from ergm.reading.parts import Part, checked_parts, described, options_for, with_options
from ergm.reading.selection import relations_in, select
from ergm.reading.sources import is_path
from ergm.reading.ties import counted
from ergm.runtime.memory import collector_paused
from ergm.spelling import folded, label

MAX_LAYERS = 100

_REFUSED = {"response": "The ties of layers are binary."}


@attrs.frozen
class Relations:
    """What was read, with the name of each relation."""

    parts: list[CheckedTies]
    names: list[str]

    @property
    def description(self) -> str:
        """A line that says what was read."""
        return described(
            self.parts, f"{counted(len(self.parts), 'layer')}, {listing(self.names, 8)}"
        )


@collector_paused()
def read_relations(source: Any, directions: Mapping[Any, bool], /, **settings: Any) -> Relations:
    """All of `read_layers` but joining the layers. `directions` overrule the option `directed`."""
    options = options_for("read_layers", settings, _REFUSED)
    if isinstance(source, list | tuple):
        source = _named(source)
    parts = _of_each(source, options) if isinstance(source, Mapping) else _of_one(source, options)
    if len(parts) < 2:
        raise InputError(
            f"There is {f'only the relation {listing(parts)}' if parts else 'no relation'}, and "
            "layers need two. Give the others too, or use ergm.read_network."
        )
    names = {folded(name): name for name in parts}
    for given, directed in directions.items():
        if (name := names.get(folded(label(given)))) is None:
            raise InputError(
                f"A direction is given for {given!r}, but the layers are {listing(parts, 10)}."
            )
        own = attrs.evolve(parts[name].options, directed=directed)
        parts[name] = attrs.evolve(parts[name], options=own)
    return Relations(checked_parts(list(parts.values())), list(parts))


def _named(given: Any) -> dict[str, Any]:
    """Files by their names, and other sources by their numbers."""
    sources = [with_options(item)[0] for item in given]
    names = [
        Path(x).name.partition(".")[0] if is_path(x) else str(k) for k, x in enumerate(sources, 1)
    ]
    if twice := repeats(names):
        raise InputError(f"Several files are named {listing(twice)}. Give each its own name.")
    return dict(zip(names, given))


def _require_few(count: int) -> None:
    if count > MAX_LAYERS:
        raise TooLargeError(
            f"There are {count:,} relations, and the limit is {MAX_LAYERS}. Choose some with "
            "relation=[...]."
        )


def _of_each(given: Mapping[Any, Any], options: Options) -> dict[str, Part]:
    _require_few(len(given))
    parts = {}
    for name, item in given.items():
        source, settings = with_options(item)
        table = node_table(source, own := options_for("read_layers", settings, _REFUSED, options))
        select(ties := listed_ties(source, table, own), own)
        parts[str(name)] = Part(source, ties, table, own)
    return parts


def _of_one(source: Any, options: Options) -> dict[str, Part]:
    table, whole, names = node_table(source, options), None, list(options.relation)
    if names in ([], ["all"]):
        try:
            whole = listed_ties(source, table, attrs.evolve(options, relation=None))
            names = relations_in(whole)
        except SeveralParts as found:  # The format keeps them apart, and its reader chooses one.
            names = list(found.names)
            if found.option == "sheet":
                of_nodes = plain(options.nodes_sheet or "nodes")
                sheets = {x: (source, {"sheet": x}) for x in names if plain(x) != of_nodes}
                return _of_each(sheets, options)
    _require_few(len(names))
    parts = {}
    for name in names:
        own = attrs.evolve(options, relation=name)
        select(ties := whole.copy() if whole else listed_ties(source, table, own), own)
        parts[label(name)] = Part(source, ties, table, own)
    return parts
