"""Many networks, such as classrooms or households, from one list of ties."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx

from ergm.errors import InputError, listing, suggestion
from ergm.reading import sources
from ergm.reading.cells import values
from ergm.reading.cells.sheets import plain
from ergm.reading.checking import CheckedTies
from ergm.reading.networks import listed_ties, node_table, settled
from ergm.reading.node_tables import NodeRows
from ergm.reading.options import Options
from ergm.reading.parts import options_for
from ergm.reading.selection import select
from ergm.reading.ties import FIXED_DYADS, Ties, counted
from ergm.runtime.memory import collector_paused
from ergm.spelling import folded, key, keys


@attrs.frozen
class Groups:
    """What was read, as one network and by group."""

    whole: CheckedTies
    parts: dict[str, CheckedTies]

    @property
    def description(self) -> str:
        """A line that says what was read."""
        sizes = [len(part.ties.labels) for part in self.parts.values()]
        span = " to ".join(f"{size:,}" for size in dict.fromkeys([min(sizes), max(sizes)]))
        return f"{self.whole.description} That is {counted(len(sizes), 'network')} of {span} nodes."


@collector_paused()
def read_networks(
    source: Any, by: str, *, quiet: bool = False, **options: Any
) -> dict[str, nx.Graph]:
    """Read many networks from one list of ties, and say on stderr what was read.

    Parameters
    ----------
    source
        A file or DataFrame, as for `read_network`.
    by
        The column that says to which network a row belongs. If nodes of different networks can
        have the same label, the ties, the `nodes` and any `covariates` all need it.
    quiet, **options
        As for `read_network`.

    Returns
    -------
    dict
        From the name of each network, as text, to its graph. `ergm.fit` takes it as it is.
    """
    found = read_groups(source, by, **options)
    graphs = {name: part.graph() for name, part in found.parts.items()}
    if not quiet:
        print(found.description, file=sys.stderr)
    return graphs


@collector_paused()
def read_groups(source: Any, by: str, /, **settings: Any) -> Groups:
    """All of `read_networks` but building the graphs."""
    if not isinstance(by, str):
        raise InputError(f"by must be the heading of a column, such as 'class', and not {by!r}.")
    options = attrs.evolve(options_for("read_networks", settings, {}), by=by)
    ties = listed_ties(source, table := node_table(source, options), options)
    rows, members = None if table is None else NodeRows.of(table, ties, options), _Members(by)
    if is_in_ties := members.heading(ties.edge_attributes) is not None:
        rows = rows and members.in_rows(rows, ties, options)
        members.in_ties(ties)
    if rows is not None:
        rows.add_to(ties, options)
    if is_in_ties:
        groups, labels = (
            zip(*map(members.known.__getitem__, ties.labels)) if ties.labels else ((), ())
        )
    elif (heading := members.heading(ties.node_attributes)) is not None:
        groups, labels = tuple(map(members.name, ties.node_attributes[heading])), tuple(ties.labels)
    else:
        raise InputError(
            f"Neither the ties nor the nodes of {ties.origin} have a column {by!r}."
            f"{suggestion(by, [*ties.edge_attributes, *ties.node_attributes])} Give the column of "
            "the networks that heading, or change by=."
        )
    if lacking := [label for label, group in zip(labels, groups) if group is None]:
        raise InputError(f"The nodes {listing(lacking)} have no {by!r}. Fill it in.")
    select(ties, options)
    whole = settled(ties, source, options, members.in_covariate if is_in_ties else None)
    if sources.is_path(source):
        labels = tuple(map(str, keys(labels)))
    return Groups(whole, _split(whole, groups, labels, by))


@attrs.frozen
class _Members:
    """Until the networks are split, a node is labelled "network / label", as labels may recur."""

    by: str
    #: The network and the label behind each such label.
    known: dict[str, tuple[str | None, Any]] = attrs.Factory(dict)
    _names: dict[str, str] = attrs.Factory(dict)

    def heading(self, headings: Iterable[str]) -> str | None:
        return next((each for each in headings if plain(each) == plain(self.by)), None)

    def name(self, group: Any) -> str | None:
        """A network's name, as it was first spelled."""
        if group is None:
            return None
        return self._names.setdefault(folded(spelled := str(key(group))), spelled)

    def label(self, name: str | None, node: Any, node_key: Hashable) -> str:
        label = f"{name} / {node_key}"
        if (found := self.known.setdefault(label, (name, node)))[0] != name:
            raise InputError(
                f"The networks {found[0]!r} and {name!r} clash. Rename one without '/'."
            )
        return label

    def in_ties(self, ties: Ties) -> None:
        groups = ties.edge_attributes.pop(self.heading(ties.edge_attributes))  # type: ignore[arg-type]
        lacking = np.array([group is None for group in groups], bool)
        ties.refuse(lacking, f"{{pair}} has no {self.by!r}. Fill it in.")
        numbers = {group: k for k, group in enumerate(dict.fromkeys(groups))}
        codes = np.fromiter(map(numbers.__getitem__, groups), np.int64, len(groups))
        # A row with one end lists a node without ties, but does not say in which network.
        if len(lone := np.setdiff1d(np.arange(len(ties.labels)), ties.pairs)):
            ties.remarks.append(f"left out {counted(len(lone), 'label')} without ties")
        members, places = np.unique(
            codes[:, None] * len(ties.labels) + ties.pairs, return_inverse=True
        )
        group, node = np.divmod(members, max(len(ties.labels), 1))
        names, old = list(map(self.name, numbers)), list(zip(ties.labels, keys(ties.labels)))
        labels = [self.label(names[k], *old[u]) for k, u in zip(group.tolist(), node.tolist())]
        distinct = {label: k for k, label in enumerate(dict.fromkeys(labels))}
        moved = np.array([distinct[label] for label in labels], int)
        ties.labels, ties.pairs = list(distinct), moved[places].reshape(-1, 2)
        ties.node_attributes, ties.order = {}, "mentioned"

    def in_rows(self, rows: NodeRows, ties: Ties, options: Options) -> NodeRows:
        if rows.column is None or (heading := self.heading(rows.names)) is None:
            raise InputError(
                f"{rows.body.origin} needs a column of labels and a column {self.by!r}, as "
                f"{ties.origin} has one. Add them."
            )
        groups = values.attribute(rows.body, rows.names.index(heading), options)
        cells = rows.body.cells.copy()
        for k, (group, node) in enumerate(zip(groups, cells[:, rows.column].tolist())):
            if node not in ("", None):
                cells[k, rows.column] = self.label(self.name(group), node, key(node))
        return attrs.evolve(rows, body=attrs.evolve(rows.body, cells=cells))

    def in_covariate(self, found: Any) -> None:
        if not isinstance(found, Ties) or self.heading(found.edge_attributes) is None:
            raise InputError(f"It must be a list of pairs with a column {self.by!r}.")
        self.in_ties(found)


def _split(
    whole: CheckedTies, groups: Sequence[Any], labels: Sequence[Any], by: str
) -> dict[str, CheckedTies]:
    """The networks, in the order of their first nodes."""
    ties, numbers = whole.ties, {name: k for k, name in enumerate(dict.fromkeys(groups))}
    codes = np.array([numbers[group] for group in groups], int)
    tails, heads = codes[ties.pairs].T
    ties.refuse(tails != heads, f"{{pair}} joins two values of {by!r}. Correct or delete that tie.")
    own_labels, places = dict(zip(ties.labels, labels)), np.empty(len(codes), int)
    fixed: dict[int, list[Any]] = {}
    number = dict(zip(ties.labels, codes.tolist()))
    for u, v in ties.graph_attributes.get(FIXED_DYADS, ()):
        if number[u] == number[v]:
            fixed.setdefault(number[u], []).append((own_labels[u], own_labels[v]))
    parts = {}
    for (name, k), nodes, rows in zip(
        numbers.items(), *(_by_code(x, len(numbers)) for x in (codes, tails))
    ):
        places[nodes], joint = np.arange(len(nodes)), [ties.labels[u] for u in nodes]
        covariates = {
            covariate: _part_of(value, {u: own_labels[u] for u in joint})
            for covariate, value in ties.graph_attributes.items()
            if covariate != FIXED_DYADS
        }
        part = attrs.evolve(
            ties,
            labels=[labels[u] for u in nodes],
            pairs=places[ties.pairs[rows]],
            weights=ties.weights[rows],
            rows=None,
            node_attributes={
                x: [each[u] for u in nodes] for x, each in ties.node_attributes.items()
            },
            edge_attributes={
                x: [each[r] for r in rows] for x, each in ties.edge_attributes.items()
            },
            graph_attributes=covariates | ({FIXED_DYADS: fixed[k]} if k in fixed else {}),
        )
        parts[name] = attrs.evolve(whole, ties=part, unobserved=whole.unobserved[rows])
    return parts


def _by_code(codes: np.ndarray, count: int) -> list[list[int]]:
    """The places of each code."""
    ends = np.cumsum(np.bincount(codes, minlength=count))[:-1]
    return [each.tolist() for each in np.split(np.argsort(codes, kind="stable"), ends)]


def _part_of(covariate: Any, labels: dict[Any, Any]) -> Any:
    """A covariate on some nodes, under their own labels."""
    if isinstance(covariate, nx.Graph):
        return nx.relabel_nodes(covariate.subgraph(labels), labels)
    return covariate.loc[list(labels), list(labels)] if hasattr(covariate, "loc") else covariate
