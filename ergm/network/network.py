"""A network in arrays: what every other layer sees of the user's graph."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import attrs
import numpy as np
lazy import networkx as nx

from ergm.errors import InputError, listing, suggestion
from ergm.network.past import Past
from ergm.network.references import Reference
from ergm.network.variables import NetworkVariables
from ergm.reading.adjacency import add_pairs
from ergm.runtime import memory

type Kind = Literal["undirected", "directed", "two-mode"]

MAX_NODES = 2**30


class _Absent:
    """Stands in an attribute's column for a node that lacks the attribute."""

    def __reduce__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()


def no_edges() -> np.ndarray:
    """An empty array of edges."""
    return np.empty((0, 2), np.int32)


def _is_same(one: Any, other: Any) -> bool:
    """Whether two values are plainly equal. Arrays, which have no plain answer, must be one."""
    with suppress(TypeError, ValueError):
        return one is other or (one == other) is True
    return False


def in_networkx_order(pairs: np.ndarray, directed: bool) -> tuple[np.ndarray, np.ndarray]:
    """Distinct pairs as a NetworkX graph built from them lists its edges, and where each was."""
    if not directed:
        pairs = np.column_stack([np.minimum(*pairs.T), np.maximum(*pairs.T)])
    order = np.argsort(pairs[:, 0], kind="stable")
    return pairs.take(order, axis=0), order


@attrs.frozen
class Layer:
    """One of several relations."""

    name: str
    directed: bool


@attrs.frozen(eq=False, slots=False, repr=False)
class Network:
    """Nodes numbered from 0, with their labels and attributes, and the observed ties.

    Attributes
    ----------
    labels
        The user's name for each node.
    edges, missing
        The ties and the unobserved dyads, as rows (i, j). Undirected rows have i < j, and
        two-mode rows have i in the first mode.
    modes
        0 or 1 for each node of a two-mode network, otherwise None.
    attributes
        A column of values for each node attribute.
    graph_attributes
        Values that belong to the whole graph, such as covariate matrices.
    weighted
        Whether the input had edge weights, which are ignored.
    ordered
        Whether the user can know the order of the nodes, which a list of ties does not show.
    was_saved
        Whether it comes from a saved result, which must open even if its data would now be
        refused as ambiguous.
    sizes
        If it joins several networks, the number of nodes of each.
    response, values
        If the ties are valued: the name of the edge attribute, and its value on each of the
        `edges`, which is never 0. Otherwise None.
    reference
        The values that a model of valued ties ranges over.
    past
        If it holds waves of a network over time, the wave before each.
    levels
        For some attributes, values that count as levels even if no node has them.
    variables
        If it joins several networks, what `N` knows of each.
    layers
        If it holds several relations, those; see `layering`.
    notes
        What a reader of a fit should know about how it was put together.
    """

    labels: Sequence[Hashable]
    edges: np.ndarray = attrs.field(factory=no_edges)
    directed: bool = False
    modes: np.ndarray | None = None
    missing: np.ndarray = attrs.field(factory=no_edges)
    attributes: Mapping[Hashable, Sequence[Any]] = attrs.field(factory=dict)
    graph_attributes: Mapping[Hashable, Any] = attrs.field(factory=dict)
    weighted: bool = False
    ordered: bool = True
    was_saved: bool = False
    sizes: tuple[int, ...] = ()
    response: str | None = None
    values: np.ndarray | None = None
    reference: Reference | None = None
    past: Past | None = None
    levels: Mapping[Hashable, Sequence[Any]] = attrs.field(factory=dict)
    variables: NetworkVariables | None = None
    layers: tuple[Layer, ...] = ()
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<{self.kind} network: {self.n:,} nodes, {len(self.edges):,} edges>"

    def __getstate__(self) -> dict[str, Any]:
        # Without what it has cached, so that an executor's workers get the same bytes each time.
        return attrs.asdict(self, recurse=False)

    @property
    def n(self) -> int:
        """The number of nodes."""
        return len(self.labels)

    @property
    def actor_count(self) -> int:
        """The number of nodes, with each counted once and not in every layer."""
        return self.n // (len(self.layers) or 1)

    @property
    def kind(self) -> Kind:
        """Undirected, directed or two-mode."""
        if self.modes is not None:
            return "two-mode"
        return "directed" if self.directed else "undirected"

    @cached_property
    def dyad_count(self) -> int:
        """The number of possible ties."""
        if self.modes is not None:
            second = int(self.modes.sum())
            return (self.n - second) * second
        return self.n * (self.n - 1) // (1 if self.directed else 2)

    @cached_property
    def blocks(self) -> tuple[int, ...]:
        """The number of nodes in each layer of each network. No tie joins two such blocks."""
        count = len(self.layers) or 1
        return tuple(size // count for size in self.sizes or [self.n] for _ in range(count))

    @property
    def block_of(self) -> np.ndarray:
        """The number of each node's block."""
        return np.repeat(np.arange(len(self.blocks)), self.blocks)

    @property
    def network_of(self) -> np.ndarray:
        """The number of each node's network in a union; zeros for one network."""
        return self.block_of // (len(self.layers) or 1)

    @property
    def is_mixed(self) -> bool:
        """Whether some layers are directed and others are not."""
        return self.directed and not all(layer.directed for layer in self.layers)

    @property
    def _directed_blocks(self) -> np.ndarray:
        marks = [layer.directed for layer in self.layers] or [True]
        return np.resize(marks, len(self.blocks)) & self.directed

    @property
    def dyads_within(self) -> int:
        """The number of dyads that do not join two networks or layers."""
        starts = np.cumsum([0, *self.blocks])
        sizes = np.diff(starts)
        if self.modes is None:
            return int(sizes * (sizes - 1) @ (1 + self._directed_blocks)) // 2
        seconds = np.diff(np.append(0, np.cumsum(self.modes))[starts])
        return int(seconds @ (sizes - seconds))

    @property
    def is_valued(self) -> bool:
        """Whether ties have values."""
        return self.values is not None

    @cached_property
    def binary(self) -> Network:
        """The same ties without their values."""
        if not self.is_valued:
            return self
        return attrs.evolve(self, response=None, values=None, reference=None)

    @property
    def has_zeros(self) -> bool:
        """Whether a model can leave a dyad without a tie."""
        return self.reference is None or self.reference.has_zeros

    @property
    def most_ties(self) -> float:
        """How many ties a model that fits may have: it can spread the values over more of them."""
        if self.values is None:
            return len(self.edges)
        is_count = self.reference is not None and self.has_zeros and self.reference.low == 0
        return min(float(self.values.sum()) if is_count else np.inf, self.dyad_count)

    @cached_property
    def typical_values(self) -> np.ndarray:
        """A few values of ties, in rising order: some that are observed, and some others."""
        assert self.values is not None
        shares = np.linspace(0, 1, 8)
        seen = np.quantile(self.values, shares, method="nearest") if len(self.values) else []
        others = np.array([-2.0, -1, 1, 2, 3])
        if (reference := self.reference) is None:
            return np.union1d(seen, others[others > 0])
        if not reference.discrete and len(np.unique(seen)) > 2:
            return np.unique(seen)  # They may be on any scale.
        if reference.is_bounded:
            others = np.linspace(reference.low, reference.high, 6)
            others = others.round() if reference.discrete else others[1:-1]
        return np.union1d(seen, others[reference.holds(others) & (others != 0)])

    def values_of(self, dyads: np.ndarray) -> Any:
        """For ties that come without values: the observed ones, or else some `typical_values`."""
        if self.values is None or dyads is self.edges:
            return self.values
        keys, typical = self.keys(dyads), self.typical_values
        values = typical[keys * 40_503 % 65_521 % len(typical)]
        if len(self.edges):
            order, known = self._sorted_keys
            places = np.searchsorted(known, keys).clip(max=len(known) - 1)
            values = np.where(known[places] == keys, self.values[order[places]], values)
        return values

    def log_reference(self, values: np.ndarray | None) -> float:
        """log h of a graph whose ties have these values; 0 for binary ties."""
        return 0.0 if self.reference is None else float(self.reference.log(values).sum())

    def typed(self, values: np.ndarray | None) -> np.ndarray | None:
        """Values as a user gets them: as integers, if the reference has only those."""
        is_whole = values is not None and self.reference is not None and self.reference.discrete
        return np.asarray(values, np.int64) if is_whole else values

    def having(self, edges: np.ndarray, values: np.ndarray | None = None) -> Network:
        """The same nodes with other ties."""
        values = self.values_of(edges) if values is None else values
        return attrs.evolve(self, edges=edges, values=values, missing=no_edges())

    @cached_property
    def _sorted_keys(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(keys := self.keys(self.edges))
        return order, keys[order]

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return dict(zip(self.labels, range(self.n)))

    def some_nodes(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """About `count` consecutive nodes, of both modes if there are two."""
        nodes = np.arange(self.n, dtype=np.int32)
        groups = [nodes] if self.modes is None else [nodes[self.modes == m] for m in (0, 1)]
        size = count // len(groups)
        firsts = (rng.integers(max(len(group) - size, 0) + 1) for group in groups)
        return np.concatenate([group[first : first + size] for group, first in zip(groups, firsts)])

    def number(self, label: Hashable) -> int:
        """The number of the node that the user calls `label`."""
        if label not in self._numbers:
            hint = suggestion(label, self.labels) if self.n <= 10_000 else ""
            raise InputError(
                f"There is no node {label!r}; the nodes are {listing(self.labels)}.{hint}"
            )
        return self._numbers[label]

    def dyads(self, pairs: Any) -> np.ndarray:
        """Turn pairs of labels into rows like those of `edges`."""
        numbers = [(self.number(u), self.number(v)) for u, v in pairs]
        dyads = np.array(numbers, np.int32).reshape(-1, 2)
        ends = dyads if self.modes is None else self.modes[dyads]
        if len(invalid := dyads[ends[:, 0] == ends[:, 1]]):
            reason = "ties join the two modes" if self.modes is not None else "there are no loops"
            raise InputError(f"{listing(self.labelled(invalid))} cannot be tied: {reason}.")
        return self.oriented(dyads)

    def labelled(self, dyads: np.ndarray) -> list[tuple[Hashable, Hashable]]:
        """Turn rows of node numbers into pairs of labels."""
        tails, heads = (map(self.labels.__getitem__, end) for end in dyads.T.tolist())
        return list(zip(tails, heads))

    def oriented(self, dyads: np.ndarray) -> np.ndarray:
        """Order the two ends of each row as `edges` has them."""
        if self.is_mixed:
            is_directed = np.repeat(self._directed_blocks, self.blocks)[dyads[:, :1]]
            return np.where(is_directed, dyads, np.sort(dyads, axis=1))
        if self.directed:
            return dyads
        rank = dyads if self.modes is None else self.modes[dyads]
        return np.where(rank[:, :1] > rank[:, 1:], dyads[:, ::-1], dyads)

    def keys(self, dyads: np.ndarray) -> np.ndarray:
        """One integer for each oriented dyad, for set operations."""
        return dyads[:, 0].astype(np.int64) * self.n + dyads[:, 1]

    def among(self, dyads: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Which of the oriented `dyads` are among the `others`."""
        return np.isin(self.keys(dyads), self.keys(others))

    def from_keys(self, keys: np.ndarray) -> np.ndarray:
        """The dyads that `keys` stand for."""
        return np.column_stack(np.divmod(keys, self.n)).astype(np.int32)

    def edges_of(self, other: Network) -> np.ndarray:
        """The edges of another network on the same nodes, in this one's numbering."""
        if other.n != self.n or other.directed != self.directed:
            raise InputError(
                f"The graph is {other.kind} with {other.n} nodes, but the model is "
                f"{self.kind} with {self.n}. Pass a graph on the model's nodes, isolates included."
            )
        edges = self.numbers_of(other)[other.edges]
        if self.modes is not None and (self.modes[edges].sum(axis=1) != 1).any():
            raise InputError("The graph has ties within a mode, but the model is two-mode.")
        return self.oriented(edges)

    def numbers_of(self, other: Network) -> np.ndarray:
        """This network's number for each node of another that has the same nodes."""
        # Bare numbers name no one in particular, so other labels match them by position.
        unlabelled = isinstance(self.labels, range) or isinstance(other.labels, range)
        if unlabelled and self._numbers.keys() != other._numbers.keys():
            return np.arange(self.n, dtype=np.int32)
        return np.fromiter(map(self.number, other.labels), np.int32, self.n)

    def attributes_changed_in(self, other: Network) -> dict[str, Any]:
        """The fields of attributes in which a network on the same nodes gives other values."""
        places = np.argsort(self.numbers_of(other)).tolist()
        nodes = {name: [column[k] for k in places] for name, column in other.attributes.items()}
        changed = {}
        for field, theirs in ("attributes", nodes), ("graph_attributes", other.graph_attributes):
            mine = getattr(self, field)
            if any(not _is_same(mine[name], theirs[name]) for name in mine.keys() & theirs.keys()):
                changed[field] = {**mine, **theirs}
        return changed

    @memory.collector_paused()
    def to_networkx(self, edges: np.ndarray, values: np.ndarray | None = None) -> nx.Graph:
        """A graph with these nodes, labels and attributes, and the given edges and values."""
        memory.require_networkx(
            self.n + len(edges), "Work with the degrees or the statistics instead."
        )
        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.graph.update(self.graph_attributes)
        graph.add_nodes_from(self.labels)
        records = [data for _, data in graph.nodes(data=True)]
        for name, column in self.attributes.items():
            for data, value in zip(records, column):
                if value is not ABSENT:
                    data[name] = value
        values = self.typed(values)
        ties = None if values is None else [{self.response: value} for value in values.tolist()]
        add_pairs(graph, edges, ties)
        return graph
