"""Terms on a graph that is derived from the network, such as a part of it.

A `Route` says which dyad of the derived graph a toggle changes. Each chain keeps that graph up to
date, once for all the terms that read it.
"""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
from numba import types

from ergm.errors import one_of
from ergm.network.compact import CompactGraph, EdgeList
from ergm.network.graph import Graph, Listener
from ergm.network.network import Network, no_edges
from ergm.runtime.compiling import Address, Floats, Pluggable
from ergm.runtime.compiling.machine import caller, keep_scalar, stack_floats, wide
from ergm.statistics.base import Change, Term, call_change, called, joint_breaks
from ergm.statistics.combining import require_narrow, zeroed
from ergm.statistics.operators import Operator
from ergm.statistics.terms import Terms, Zeros, bind

#: The image of a toggle that leaves the derived graph as it is.
NOWHERE = (-1, -1)

# For each relation, a bit for whether it holds below, at and above the value.
_RELATIONS = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}
_DYAD = types.UniTuple(types.int64, 2)
_call_image, _call_update = caller(_DYAD), caller(types.none)


class Route(Pluggable):
    """The compiled form of a view."""

    def image(self, graph: Graph, i: int, j: int) -> tuple[int, int]:
        """The edge that the absent edge (i, j) would add to the derived graph, or `NOWHERE`.

        If it would take the edge (a, b) away, that is (a, ~b).
        """
        raise NotImplementedError

    @classmethod
    def signatures(cls) -> dict[str, Any]:
        return {"image": _DYAD(cls._numba_type_, Graph._numba_type_, types.int64, types.int64)}


class Filter(Route):
    """Lets an edge pass if what it adds to `test` stands in a `relation` to `value`."""

    test: Change
    test_function: Address
    relation: int
    value: float

    @classmethod
    def of(cls, test: Term, relation: str, value: float) -> Self:
        """The filter by a dyad-independent term with one value."""
        bits = _RELATIONS[one_of(relation, "relation", _RELATIONS)]
        return cls(**called("test", test.change), relation=bits, value=value)

    def image(self, graph: Graph, i: int, j: int) -> tuple[int, int]:
        found = stack_floats(1)
        found[0] = 0.0
        call_change(self.test_function, (self.test, graph, i, j, found))
        side = (found[0] >= self.value) + (found[0] > self.value)
        return (i, j) if self.relation >> side & 1 else NOWHERE


class _Follower(Listener):
    route: Route
    route_function: Address
    derived: Graph

    def update(self, graph: Graph, i: int, j: int, added: int) -> None:
        a, b = _call_image(self.route_function, (self.route, graph, i, j))
        if a >= 0:
            self.derived.stop, self.derived.tie = graph.stop, graph.tie
            if b < 0:
                b, added = ~b, 1 - added
            self.derived.add(a, b) if added else self.derived.remove(a, b)


class ViewChange(Change):
    """The change of `inner` on the `derived` graph."""

    route: Route
    route_function: Address
    inner: Change
    inner_function: Address
    #: 0 where `inner` never looks at the graph, so that none is kept.
    keeps_graph: int
    size: int
    derived: Graph

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        a, b = _call_image(self.route_function, (self.route, graph, i, j))
        if a >= 0:
            if self.keeps_graph:
                self.derived.stop, self.derived.tie, graph = graph.stop, graph.tie, self.derived
            if b >= 0:
                call_change(self.inner_function, (self.inner, graph, a, b, out))
                return
            if self.keeps_graph:
                graph.remove(a, ~b)
            call_change(self.inner_function, (self.inner, graph, a, ~b, out))
            if self.keeps_graph:
                graph.add(a, ~b)
            for k in range(self.size):
                keep_scalar()
                out[k] = 0.0 - out[k]

    def known_values(self) -> np.ndarray | None:
        return type(self.inner).known_values(self.inner)


class _InTurn(Change):
    """The change by a `first` route, and with that made by its `follower`, by the `rest`."""

    first: Change
    first_function: Address
    rest: Change
    rest_function: Address
    follower: _Follower
    #: 0 where no graph is kept.
    follower_function: Address
    size: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        call_change(self.first_function, (self.first, graph, i, j, out))
        if self.follower_function:
            _call_update(self.follower_function, (self.follower, graph, i, j, wide(1)))
        room = zeroed(stack_floats(self.size), self.size)
        call_change(self.rest_function, (self.rest, graph, i, j, room))
        for k in range(self.size):
            keep_scalar()
            out[k] += room[k]
        if self.follower_function:
            _call_update(self.follower_function, (self.follower, graph, i, j, wide(0)))


def derived_graph(network: Network, parent: Graph) -> Graph:
    """An edgeless graph on the network's nodes, whose rows are bits if those of `parent` are."""
    return Graph.empty(network, no_edges(), listed=False if parent.words else None)


def replay(ties: CompactGraph, *listeners: Listener) -> None:
    """Have listeners see a graph grow to these ties."""
    if len(edges := ties.edges()):
        graph = Graph.empty(ties.network, edges)
        for listener in listeners:
            graph.notify(listener)
        graph.extend(edges, ties.values())


@attrs.frozen(eq=False, slots=False)
class View:
    """How a graph on the `nodes` derives from one on the `parent` network.

    Attributes
    ----------
    name
        What stands before the names of the statistics.
    key
        Equal for views that are.
    dyad_independent
        Whether the route never looks at the graph.
    features, places
        As `Term.features`; and each node's number among `nodes`.
    breaks
        As `Term.breaks`, for the route.
    base
        The edges that the derived graph has while the parent has none.
    further
        More routes, if a toggle can change several dyads. No two may lead to the same one.
    """

    parent: Network
    nodes: Network
    route: Route
    name: str
    key: Hashable
    dyad_independent: bool = True
    features: np.ndarray | None = None
    places: np.ndarray | slice = slice(None)
    breaks: tuple[float, ...] | None = ()
    base: np.ndarray = attrs.field(factory=no_edges)
    further: tuple[Route, ...] = ()

    @cached_property
    def network(self) -> Network:
        """The view of the observed network."""
        derived = Graph.holding(self.nodes, self.base)
        replay(EdgeList(self.parent, self.parent.edges), *self._followers(derived))
        is_spoiled = len(self.base) or not self.dyad_independent
        edges = derived.ties_on(self.nodes).rows if is_spoiled else derived.copy_edges()
        return attrs.evolve(self.nodes.having(edges, derived.values_of(edges)), past=None)

    def _followers(self, derived: Graph) -> list[_Follower]:
        return [_Follower(**_by(route), derived=derived) for route in (self.route, *self.further)]

    def _change(self, inner: Change, size: int, derived: Graph | None = None) -> Change:
        fields = called("inner", inner) | {"size": size}
        if derived is not None:
            fields |= {"keeps_graph": True, "derived": derived}
        change: Change = ViewChange(**_by(self.route), **fields)
        for route in self.further:
            require_narrow(size)
            turn = called("first", ViewChange(**_by(route), **fields)) | called("rest", change)
            if derived is not None:
                turn["follower"] = _Follower(**_by(route), derived=derived)
                turn["follower_function"] = _Follower.addresses()["update"]
            change = _InTurn(**turn, size=size)
        return change

    def term(self, inner: Term) -> Term:
        """A term of the derived graph, as one of the parent."""

        def follow(graph: Graph) -> Graph:
            followers = self._followers(derived := derived_graph(self.nodes, graph))
            if len(self.base):
                derived.extend(self.base)
            replay(graph.ties_on(self.parent), *followers)
            for follower in followers:
                graph.notify(follower)
            return derived

        def state(graph: Graph) -> Change:
            derived = graph.kept((self.key, self.nodes.is_valued), lambda: follow(graph))
            return self._change(inner.on(derived), len(inner.names), derived)

        features = None
        if self.features is not None and inner.features is not None:
            features = np.column_stack([inner.features[self.places], self.features])
        return attrs.evolve(
            inner,
            names=[f"{self.name}~{name}" for name in inner.names],
            change=self._change(inner.change, len(inner.names)),
            empty=_values_of(inner, self.nodes, self.base) if len(self.base) else inner.empty,
            dyad_independent=inner.dyad_independent and self.dyad_independent,
            features=features,
            pairwise=inner.is_pairwise,
            reciprocal=inner.reciprocal or not self.dyad_independent,
            monotone=inner.monotone and self.dyad_independent,
            patterns=None,
            breaks=joint_breaks(inner, self),
            state=None if inner.dyad_independent else state,
        )


def _by(route: Route) -> dict[str, Any]:
    return {"route": route, "route_function": type(route).addresses()["image"]}


def _values_of(term: Term, network: Network, edges: np.ndarray) -> np.ndarray:
    return Terms([Zeros(term.names)], network, [term]).evaluate(edges)


class OnView(Operator):
    """An operator that shows its term another graph."""

    def view(self, network: Network) -> View:
        """That graph."""
        raise NotImplementedError

    def renamed(self, name: str, network: Network) -> str:
        return f"{self.view(network).name}~{name}"

    def inner_network(self, network: Network) -> Network:
        return self.view(network).network

    def bind(self, network: Network) -> Term:
        view = self.view(network)
        return view.term(bind(self.statistic, view.network))
