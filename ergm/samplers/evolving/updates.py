"""A user's changes to the nodes' attributes between steps."""

import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx
lazy import pandas as pd

from ergm.errors import InputError
from ergm.network.columns import is_missing
from ergm.network.joining import with_levels_of
from ergm.network.network import ABSENT, Network

#: For each attribute that changed, the numbers of the nodes and their new values.
type Edits = dict[Hashable, tuple[np.ndarray, list[Any]]]


@attrs.define(eq=False)
class State:
    """What the `update` of `ergm.evolve` gets after each step.

    Attributes
    ----------
    step
        The number of the step, from 1.
    nodes
        The nodes' attributes, with a row for each node. Changes to it hold from now on.
    ties
        The ties, as rows of two positions in `nodes`.
    rng
        The run's own NumPy generator. Use it, so that a seed repeats the run.
    """

    step: int
    nodes: pd.DataFrame
    ties: np.ndarray
    rng: np.random.Generator
    _network: Network = attrs.field(repr=False)

    def graph(self) -> nx.Graph:
        """A copy of the network as it is after the step, before any change to `nodes`."""
        return self._network.to_networkx(self.ties)


class Updater:
    """Calls a user's function, and finds out what it changed."""

    def __init__(
        self, update: Callable[[State], Any], network: Network, rng: np.random.Generator
    ) -> None:
        self._update, self._rng, self.network = update, rng, with_levels_of(network, network)
        columns = {
            name: [None if value is ABSENT else value for value in column]
            for name, column in network.attributes.items()
        }
        self._nodes = pd.DataFrame(columns, pd.Index(network.labels, tupleize_cols=False))

    def __call__(self, step: int, ties: np.ndarray) -> tuple[Edits, Mapping[str, float]]:
        """The edits that it makes after a step, and the numbers that it returns."""
        before = self._nodes
        returned = self._update(state := State(step, before.copy(), ties, self._rng, self.network))
        nodes = self._nodes = state.nodes
        if not (
            isinstance(nodes, pd.DataFrame)
            and nodes.index.equals(before.index)
            and {*before} <= {*nodes}
        ):
            raise InputError(
                "update may change values in state.nodes and add columns, but must keep its rows "
                "and columns. To let a node leave, mark it, and give its ties an offset of -inf."
            )
        edits = {}
        for name, column in nodes.items():
            if name not in before or not column.equals(before[name]):
                old = before.get(name, pd.Series(None, before.index, object)).astype(object)
                places = np.flatnonzero(column.astype(object) != old)
                edits[name] = places, column.iloc[places].tolist()
        if "bipartite" in edits:
            raise InputError("update cannot change the mode of a node.")
        self.network = edited(self.network, [edits])
        return edits, _as_numbers(returned)


def _as_numbers(returned: Any) -> Mapping[str, float]:
    if returned is None:
        return {}
    if not isinstance(returned, Mapping | pd.Series) or not all(
        isinstance(value, numbers.Real | np.bool_) for _, value in returned.items()
    ):
        raise InputError(
            f"update returned {returned!r:.60}. Return nothing, or a dict of numbers to record. To "
            "change attributes, change state.nodes."
        )
    return {str(name): float(value) for name, value in returned.items()}


def edited(network: Network, history: Sequence[Edits]) -> Network:
    """The network after these edits."""
    columns: dict[Hashable, list[Any]] = {}
    for name, (places, values) in (pair for edits in history for pair in edits.items()):
        if name not in columns:
            columns[name] = list(network.attributes.get(name, [ABSENT] * network.n))
        for place, value in zip(places.tolist(), values):
            columns[name][place] = ABSENT if is_missing(value) else value
    return (
        attrs.evolve(network, attributes={**network.attributes, **columns}) if columns else network
    )
