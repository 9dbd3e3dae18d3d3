"""From ties as they are listed to a network that a model can have."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx
lazy import pandas as pd

from ergm.errors import InputError
from ergm.reading import codes, kinds
from ergm.reading.adjacency import add_pairs
from ergm.reading.options import Options
from ergm.reading.ties import FIXED_DYADS, Ties, counted
from ergm.runtime import memory


@attrs.frozen(eq=False)
class CheckedTies:
    """Distinct ties and unobserved dyads. A weight is NaN where a tie has no single value."""

    ties: Ties
    kind: str
    unobserved: np.ndarray
    #: The name of the weights, if they are the values of a valued network.
    response: str | None = None

    @memory.collector_paused()
    def graph(self) -> nx.Graph:
        """As a NetworkX graph."""
        ties = self.ties
        memory.require_networkx(len(ties.pairs) + len(ties.labels), "Read a part of the network.")
        graph = nx.DiGraph() if self.kind == "directed" else nx.Graph()
        graph.graph.update(ties.graph_attributes)
        graph.add_nodes_from(ties.labels)
        _fill([data for _, data in graph.nodes(data=True)], ties.node_attributes)
        columns = dict(ties.edge_attributes)
        if ties.valued or self.weighted or self.response:
            columns[self.response or "weight"] = np.where(
                np.isnan(ties.weights), np.array(None), ties.weights
            ).tolist()
        if self.unobserved.any():
            columns["missing"] = np.where(self.unobserved, True, np.array(None)).tolist()
        add_pairs(graph, ties.pairs, _fill([{} for _ in range(len(ties.pairs))], columns))
        return graph

    @property
    def weighted(self) -> bool:
        """Whether any tie has a weight other than 1."""
        return bool(((self.ties.weights < 1) | (self.ties.weights > 1)).any())

    @property
    def description(self) -> str:
        """A line that says what was read."""
        ties, remarks = self.ties, list(dict.fromkeys(self.ties.remarks))
        edges = ties.pairs[~self.unobserved]
        degrees = np.bincount(edges.ravel(), minlength=len(ties.labels))
        counts = [counted(len(ties.labels), "node"), counted(len(edges), "edge")]
        counts.append(counted((degrees == 0).sum(), "isolate"))
        if self.unobserved.any():
            counts.append(counted(self.unobserved.sum(), "unobserved dyad"))
        if fixed := ties.graph_attributes.get(FIXED_DYADS):
            counts.append(counted(len(fixed), "fixed dyad"))
        remarks += differing_in_case(ties.labels)
        origin = (
            ties.origin.replace("The ", "the ", 1) if ties.origin[:4] == "The " else ties.origin
        )
        said = f" ({'; '.join(remarks)})" if remarks else ""
        return f"Read {origin}: {', '.join(counts)}, {self.kind}{said}."


def check(ties: Ties, options: Options) -> CheckedTies:
    """Settle the kind of network, and refuse or leave out what it cannot have."""
    if not len(ties.labels):
        raise InputError(f"{ties.origin} has no nodes. Check it, or add a table with nodes=.")
    codes.refuse_doubtful_weights(ties, options)
    two_mode = kinds.is_two_mode(ties, options)
    _drop_loops(ties, options)
    directed = not two_mode and kinds.is_directed(ties, options)
    states = codes.states_of(ties, options)
    if options.response is not None:
        _require_values(ties, states, options)
    ties.weights[states > codes.TIED] = np.nan
    states = _merge_repeats(ties, states, directed, options)
    if zeros := (states == codes.ABSENT).sum():
        ties.remarks.append(f"left out {counted(zeros, 'pair')} of weight 0")
    if len(fixed := ties.pairs[states >= codes.IMPOSSIBLE]):
        labels = np.fromiter(ties.labels, object, len(ties.labels))
        ties.graph_attributes[FIXED_DYADS] = list(zip(*labels[fixed.T].tolist()))
    kept = np.flatnonzero((states != codes.ABSENT) & (states != codes.IMPOSSIBLE))
    ties.keep(kept)
    kind = "two-mode" if two_mode else "directed" if directed else "undirected"
    return CheckedTies(ties, kind, states[kept] == codes.UNOBSERVED, options.response)


def _require_values(ties: Ties, states: np.ndarray, options: Options) -> None:
    """Refuse what would leave a tie of a valued network with a doubtful value."""
    ties.refuse(states == codes.FORCED, "{pair} is forced, and so has no value. Give it its value.")
    if options.repeats is None:
        ties.refuse(
            (ties.first_mentions(directed=True) != np.arange(len(states))) & (states == codes.TIED),
            "{pair} is listed more than once. To combine its values, pass a rule such as "
            "repeats='sum'.",
        )


def _drop_loops(ties: Ties, options: Options) -> None:
    if not (loops := ties.loops).any():
        return
    if (tied := loops & (codes.states_of(ties, options) == codes.TIED)).any():
        if not options.drop_loops:
            raise ties.error(
                tied.argmax(),
                "{pair} is a self-loop, which an ERGM cannot have. Pass drop_loops=True to leave "
                "such ties out.",
            )
        ties.remarks.append(f"dropped {counted(tied.sum(), 'self-loop')}")
    ties.keep(np.flatnonzero(~loops))


def _merge_repeats(ties: Ties, states: np.ndarray, directed: bool, options: Options) -> np.ndarray:
    """Keep the first mention of each dyad, with the weight of them all. Return their states."""
    first = ties.first_mentions(directed)
    kept = np.flatnonzero(first == np.arange(len(first)))
    if len(kept) == len(first):
        return states
    if repeats := np.count_nonzero(states) - np.count_nonzero(states[kept]):
        ties.remarks.append(f"merged {counted(repeats, 'repeated tie')}")
    ruled = (states < codes.IMPOSSIBLE) & (options.repeats is not None)
    ties.refuse(
        (states != states[first]) & ~(ruled & ruled[first]),
        "{pair} is listed twice, and the two disagree on whether it is a tie. Remove one, or "
        "pass repeats='max' to count either"
        + ("." if directed else "; or pass directed=True if they differ in direction."),
    )
    if options.repeats is not None:
        weights = pd.Series(ties.weights).groupby(first).agg(options.repeats).to_numpy()
        unknown = np.isin(kept, first[states == codes.UNOBSERVED]) & ~(np.abs(weights) > 0)
        merged = np.where(unknown, codes.UNOBSERVED, np.abs(weights) > 0)
        states[kept] = np.where(ruled[kept], merged, states[kept])
        ties.weights[kept] = np.where(states[kept] > codes.TIED, np.nan, weights)
    elif len(
        unsettled := np.unique(
            first[(ties.weights != ties.weights[first]) & (states == codes.TIED)]
        )
    ):
        if options.response is not None:
            raise ties.error(
                unsettled[0], "{pair} has two values. Pass a rule such as repeats='sum'."
            )
        ties.weights[unsettled] = np.nan
        ties.remarks.append(
            f"kept no weight for {counted(len(unsettled), 'tie')} with several; to combine them, "
            "pass a rule such as repeats='sum'"
        )
    ties.keep(kept)
    return states[kept]


def _fill(records: list[dict[str, Any]], columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    for name, column in columns.items():
        for record, value in zip(records, column):
            if value is not None:
                record[name] = value
    return records


def differing_in_case(labels: Sequence[Any]) -> list[str]:
    """A remark on two labels that differ only by the case or the width of their letters."""
    spellings: dict[str, Any] = {}
    for label in labels:
        spelling = unicodedata.normalize("NFKC", str(label)).casefold()
        if (other := spellings.setdefault(spelling, label)) != label:
            return [f"{other!r} and {label!r} are different nodes"]
    return []
