"""A statistic summed over the networks of a union, each with its own weights."""

from collections.abc import Sequence
from contextlib import suppress

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.graph import Graph
from ergm.network.joining import separated
from ergm.network.network import Network
from ergm.runtime.compiling import Address, Addresses, Floats, Ints
from ergm.runtime.compiling.machine import keep_scalar
from ergm.statistics.base import Change, Statistic, Term, call_change, called
from ergm.statistics.terms import Terms
from ergm.statistics.views import NOWHERE, Route, View

_NODES_TRIED = 12


class WeightedChange(Change):
    """Each change of `inner` times each weight of the dyad's network; those vary fastest."""

    inner: Change
    inner_function: Address
    size: int
    has_groups: int
    groups: Ints
    weights: Floats
    width: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        call_change(self.inner_function, (self.inner, graph, i, j, out))
        start = self.groups[i] * self.width if self.has_groups else 0
        for k in range(self.size - 1, -1, -1):
            value = out[k]
            for column in range(self.width):
                keep_scalar()
                out[k * self.width + column] = value * self.weights[start + column]


class ByNetworkChange(Change):
    """The change function of the network that holds the dyad."""

    groups: Ints
    functions: Addresses
    data: Addresses
    #: Tells apart the terms behind those addresses.
    identity: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        group = self.groups[i]
        call_change(self.functions[group], (self.data[group], graph, i, j, out))


class _Within(Route):
    start: int
    stop: int

    def image(self, graph: Graph, i: int, j: int) -> tuple[int, int]:
        if self.start <= min(i, j) and max(i, j) < self.stop:
            return i - self.start, j - self.start
        return NOWHERE


def summed(statistic: Statistic, network: Network, weights: np.ndarray) -> Term:
    """The statistic of each network times its row of `weights`, added up.

    Each name stands once for each column of weights.
    """
    groups = np.repeat(np.arange(len(weights)), network.sizes or network.n)
    term, empties = _of_each(statistic, network, groups)
    if weights.shape[1] == 1 and (weights == 1).all():
        return term

    def change(inner: Change) -> WeightedChange:
        layout = {"size": len(term.names), "groups": groups, "width": weights.shape[1]}
        return WeightedChange(**called("inner", inner), weights=weights, has_groups=True, **layout)

    return attrs.evolve(
        term,
        names=[name for name in term.names for _ in weights.T],
        change=change(term.change),
        empty=(empties.T @ weights).ravel(),
        features=None if term.features is None else np.column_stack([term.features, groups]),
        monotone=term.monotone and bool((weights >= 0).all()),
        patterns=None,
        state=term.state and (lambda graph: change(term.on(graph))),
    )


def _of_each(statistic: Statistic, network: Network, groups: np.ndarray) -> tuple[Term, np.ndarray]:
    """The sum over the networks, and a row of each one's values without edges.

    Most terms add up by themselves on the union, which is faster.
    """
    networks, apart = separated(network) if network.sizes else [], []
    with suppress(InputError):
        apart = [Terms([statistic], each) for each in networks]
    apart = apart if len({each.names for each in apart}) == 1 else []
    try:
        whole = Terms([statistic], network)
    except InputError:
        if not apart:
            raise
    else:
        if not apart:
            return whole.parts[0], np.outer(np.bincount(groups) / network.n, whole.empty)
        if whole.names == apart[0].names and _adds_up(whole, apart):
            return whole.parts[0], np.array([each.empty for each in apart])
    return _by_network(apart, network, groups), np.array([each.empty for each in apart])


def _adds_up(whole: Terms, apart: Sequence[Terms]) -> bool:
    features = whole.parts[0].features
    if features is not None and np.ptp(features, axis=0).any():
        return True  # An attribute, such as scale(age), has one meaning in all the networks.
    rng, graphs = np.random.default_rng(0), []
    for network in (each.network for each in apart):
        nodes = network.some_nodes(_NODES_TRIED, rng)
        dyads = network.oriented(rng.choice(nodes, (len(nodes) ** 2 // 3, 2)))
        ends = dyads if network.modes is None else network.modes[dyads]
        graphs.append(network.from_keys(np.unique(network.keys(dyads[np.ptp(ends, axis=1) > 0]))))
    firsts = np.cumsum([0, *whole.network.sizes[:-1]]).astype(np.int32)
    total = whole.evaluate(np.concatenate([edges + k for edges, k in zip(graphs, firsts)]))
    parts = sum(each.evaluate(edges) for each, edges in zip(apart, graphs))
    return bool(np.allclose(total, parts, 1e-9, 0))


def _by_network(apart: Sequence[Terms], network: Network, groups: np.ndarray) -> Term:
    ends = np.cumsum([0, *network.sizes]).tolist()
    parts = [
        View(network, each.network, _Within(start=a, stop=b), "", (a, b)).term(each.parts[0])
        for each, a, b in zip(apart, ends, ends[1:])
    ]
    identity = sum(each.identity for each in apart) % 2**62

    def change(owners: list[Change]) -> ByNetworkChange:
        functions = [type(owner).addresses()["change"] for owner in owners]
        data = [owner._address_ for owner in owners]
        found = ByNetworkChange(groups=groups, functions=functions, data=data, identity=identity)
        vars(found)["owners"] = owners  # Their addresses must stay valid.
        return found

    classes, first = [each.parts[0].classes for each in apart], apart[0].parts[0]
    known = [each for each in classes if each is not None]
    return attrs.evolve(
        first,
        change=change([part.change for part in parts]),
        empty=sum(each.empty for each in apart),
        features=np.column_stack([np.concatenate(known), groups]) if known else None,
        patterns=None,
        state=parts[0].state and (lambda graph: change([part.on(graph) for part in parts])),
    )


def scaled(term: Term, factor: float) -> Term:
    """A dyad-independent term whose changes are multiplied by a number."""
    layout = {"size": len(term.names), "width": 1, "weights": [factor]}
    return attrs.evolve(term, change=WeightedChange(**called("inner", term.change), **layout))
