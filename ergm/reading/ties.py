"""Ties as their source lists them, whatever its format."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.reading.spells import Spells

#: The graph attribute that lists, as pairs of labels, the dyads that no model may change.
FIXED_DYADS = "fixed_dyads"


@attrs.define(eq=False)
class Ties:
    """What a reader found.

    Attributes
    ----------
    origin
        What messages call the source.
    pairs
        Rows of two positions in `labels`.
    weights
        For each pair: 0 if it is no tie, and NaN if it is unobserved.
    rows
        For each pair, its row in the source, if that has rows.
    directed
        None if the source does not say.
    valued
        Whether the source gives weights, even if all are 1.
    is_matrix
        Whether the pairs are the entries of a square matrix, whose symmetry shows the direction.
    omits_isolates
        Whether the source is a bare list of ties, which cannot show a node without any.
    order
        Whether the source states the order of the nodes, or only numbers them, or they come as
        the ties mention them.
    node_attributes, edge_attributes
        Columns of values, with None where one is missing.
    node_spells, tie_spells
        When the nodes and the pairs exist, if the source says.
    chosen
        The options among `relation` and `time` that the reader has already applied.
    remarks
        What the user should be told about how the source was read.
    """

    origin: str
    labels: Sequence[Any]
    pairs: np.ndarray
    weights: np.ndarray
    rows: np.ndarray | None = None
    directed: bool | None = None
    valued: bool = False
    is_matrix: bool = False
    omits_isolates: bool = False
    order: Literal["stated", "numbered", "mentioned"] = "stated"
    node_attributes: dict[str, list[Any]] = attrs.field(factory=dict)
    edge_attributes: dict[str, list[Any]] = attrs.field(factory=dict)
    graph_attributes: dict[Hashable, Any] = attrs.field(factory=dict)
    node_spells: Spells | None = None
    tie_spells: Spells | None = None
    chosen: set[str] = attrs.field(factory=set)
    remarks: list[str] = attrs.field(factory=list)

    def copy(self) -> Ties:
        """Ties that can be changed without changing these."""
        fields = attrs.asdict(self, recurse=False).items()
        changing = np.ndarray | dict | set | list
        copies: Any = {name: x.copy() for name, x in fields if isinstance(x, changing)}
        return attrs.evolve(self, **copies)

    def error(self, index: Any, message: str) -> InputError:
        """An error about the pair at `index`, whose ends replace ``{pair}`` in the message."""
        row = "" if self.rows is None else f", row {self.rows[index]}"
        tail, head = (self.labels[end] for end in self.pairs[index])
        pair = f"{tail!r} to {head!r}"
        return InputError(f"{self.origin}{row}: {message.replace('{pair}', pair)}")

    def refuse(self, faulty: np.ndarray, message: str) -> None:
        """Raise the `error` of the first faulty pair, if there is one."""
        if faulty.any():
            raise self.error(faulty.argmax(), message)

    def keep(self, indices: np.ndarray) -> None:
        """Keep the pairs at these indices, in this order."""
        if len(indices) == len(self.pairs) and (np.diff(indices) > 0).all():
            return
        self.pairs, self.weights = self.pairs[indices], self.weights[indices]
        self.rows = None if self.rows is None else self.rows[indices]
        self.tie_spells = self.tie_spells and self.tie_spells.taken(indices)
        for name, column in self.edge_attributes.items():
            self.edge_attributes[name] = list(map(column.__getitem__, indices.tolist()))

    def add_reversed(self, which: np.ndarray) -> None:
        """Repeat the marked pairs at the end, in the other direction."""
        count = len(self.pairs)
        self.keep(np.append(np.arange(count), np.flatnonzero(which)))
        self.pairs[count:] = self.pairs[count:, ::-1].copy()

    def renumber(self, places: np.ndarray, labels: Sequence[Any]) -> None:
        """Move each node to its place among new labels. One at -1 goes, with its ties."""
        olds = np.full(len(labels) + 1, -1)
        olds[places] = np.arange(len(places))
        for name, column in self.node_attributes.items():
            self.node_attributes[name] = list(map([*column, None].__getitem__, olds[:-1].tolist()))
        self.node_spells = self.node_spells and self.node_spells.taken(olds[:-1])
        self.labels, self.pairs = labels, places[self.pairs]
        if (places < 0).any():
            self.keep(np.flatnonzero((self.pairs >= 0).all(axis=1)))

    def keys(self, directed: bool) -> np.ndarray:
        """A number for each pair's dyad."""
        tails, heads = self.pairs.T.astype(np.int64)
        if not directed:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        return tails * len(self.labels) + heads

    def first_mentions(self, directed: bool) -> np.ndarray:
        """For each pair, the index of the first pair that is the same dyad."""
        keys = self.keys(directed)
        if np.diff(np.sort(keys)).all():  # The usual case, which a plain sort shows faster.
            return np.arange(len(keys))
        _, first, dyad = np.unique(keys, return_index=True, return_inverse=True)
        return first[dyad]

    @property
    def loops(self) -> np.ndarray:
        """Which pairs join a node to itself."""
        return self.pairs[:, 0] == self.pairs[:, 1]


def counted(count: Any, noun: str) -> str:
    """A count with its noun, in the singular or the plural."""
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"
