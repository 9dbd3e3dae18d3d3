"""Networks on the same nodes, such as waves or relations, from listed ties to checked ones."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.reading import sources
from ergm.reading.cells.sheets import Sheet
from ergm.reading.checking import CheckedTies, differing_in_case
from ergm.reading.networks import settled
from ergm.reading.node_tables import add_nodes, nodes_of_time
from ergm.reading.options import READING_OPTIONS, Options
from ergm.reading.ties import Ties
from ergm.spelling import keys


@attrs.frozen
class Part:
    """The ties of one network as they are listed, and the table of its nodes."""

    source: Any
    ties: Ties
    table: Sheet | None
    options: Options

    def checked(self) -> CheckedTies:
        """The network. If the table has waves, its nodes are those of the chosen one."""
        ties, table, options = self.ties, self.table, self.options
        if table is not None:
            if options.time and (present := nodes_of_time(table, ties, options)) is not None:
                # The list of ties also mentions the nodes of other waves.
                kept = np.array([each in present for each in keys(ties.labels)], bool)
                kept[ties.pairs[np.nan_to_num(ties.weights) != 0]] = True
                places = np.where(kept, kept.cumsum() - 1, -1)
                ties.renumber(places, list(compress(ties.labels, kept)))
            add_nodes(ties, table, options)
            if sources.is_path(self.source):
                sources.with_text_labels(ties)
        return settled(ties, self.source, options)


def with_options(item: Any) -> tuple[Any, dict[str, Any]]:
    """A source, and the options that it is paired with."""
    is_pair = isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Mapping)
    return (item[0], dict(item[1])) if is_pair else (item, {})


def options_for(
    reader: str,
    settings: Mapping[str, Any],
    refused: Mapping[str, str],
    base: Options | None = None,
) -> Options:
    """The options of `read_network`, of which some are `refused` for a reason."""
    for name, value in settings.items():
        if name not in READING_OPTIONS or (name in refused and value is not None):
            raise InputError(
                f"{reader} takes the options of read_network, but not {name!r}. "
                f"{refused.get(name, 'Check its spelling.')}"
            )
    return attrs.evolve(base or Options(), **settings)


def checked_parts(parts: Sequence[Part]) -> list[CheckedTies]:
    """A list of ties leaves out the nodes that have none, so each gets those of all the parts."""
    listed = [part.ties for part in parts if part.table is None]
    known: dict[Any, tuple[Any, Ties, int]] = {}
    for ties in listed:
        for place, (label, each) in enumerate(zip(ties.labels, keys(ties.labels))):
            known.setdefault(each, (label, ties, place))
    places, labels = dict(zip(known, range(len(known)))), [each[0] for each in known.values()]
    modes = [
        ties.node_attributes["bipartite"][place] if "bipartite" in ties.node_attributes else None
        for _, ties, place in known.values()
    ]
    for ties in listed:
        if ties.omits_isolates and len(ties.labels) < len(known):
            ties.order = "mentioned"
            ties.renumber(np.array([places[each] for each in keys(ties.labels)], int), labels)
            if None not in modes:
                ties.node_attributes["bipartite"] = list(modes)
    return [part.checked() for part in parts]


def described(parts: Sequence[CheckedTies], what: str) -> str:
    """A line that says what was read."""
    origins = ", ".join(dict.fromkeys(part.ties.origin for part in parts))
    sizes = sorted({len(part.ties.labels) for part in parts})
    nodes = " to ".join(f"{size:,}" for size in dict.fromkeys([sizes[0], sizes[-1]]))
    edges = listing((int((~part.unobserved).sum()) for part in parts), 8)
    kinds = [part.kind for part in parts]
    remarks = list(dict.fromkeys(chain.from_iterable(part.ties.remarks for part in parts)))
    remarks[:0] = differing_in_case([label for part in parts for label in part.ties.labels])
    return (
        f"Read {origins.replace('The ', 'the ', 1)}: {what}; {nodes} nodes; {edges} edges; "
        f"{', '.join(kinds if len(set(kinds)) > 1 else kinds[:1])}"
        f"{f' ({"; ".join(remarks[:8])})' * bool(remarks)}."
    )
