"""Terms on the larger, or the smaller, of the two values of each pair in a directed network."""

import attrs
import numpy as np

from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Address, Floats, helper
from ergm.runtime.compiling.machine import keep_scalar, stack_floats
from ergm.statistics.base import Change, StatefulChange, Term, call_change, called
from ergm.statistics.combining import require_narrow, zeroed
from ergm.statistics.views import derived_graph, replay


class ExtremeChange(StatefulChange):
    """The change of `inner` as a pair of the `derived` graph goes from one value to another."""

    larger: int
    inner: Change
    inner_function: Address
    size: int
    derived: Graph

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        before, after = _extremes(self, graph, i, j)
        derived, a, b = self.derived, min(i, j), max(i, j)
        if before == after:
            return
        room, derived.stop = stack_floats(self.size), graph.stop
        _move(derived, a, b, before, 0.0)
        for value, sign in (before, -1.0), (after, 1.0):
            if value:
                derived.tie = value
                call_change(
                    self.inner_function, (self.inner, derived, a, b, zeroed(room, self.size))
                )
                for k in range(self.size):
                    keep_scalar()
                    out[k] += sign * room[k]
        _move(derived, a, b, 0.0, before)

    def update(self, graph: Graph, i: int, j: int, added: int) -> None:
        without, held = _extremes(self, graph, i, j)
        self.derived.stop = graph.stop
        if without != held:
            old, new = (without, held) if added else (held, without)
            _move(self.derived, min(i, j), max(i, j), old, new)


@helper
def _extremes(change: ExtremeChange, graph: Graph, i: int, j: int) -> tuple[float, float]:
    """The pair's value without the tie in hand, and with it."""
    back = graph.value(j, i)
    if change.larger:
        return max(0.0, back), max(graph.tie, back)
    return min(0.0, back), min(graph.tie, back)


@helper
def _move(graph: Graph, i: int, j: int, old: float, new: float) -> None:
    if old:
        graph.remove(i, j)
    if new:
        graph.tie = new
        graph.add(i, j)


def symmetrized(network: Network, larger: bool) -> Network:
    """The undirected network of each pair's larger or smaller value."""
    nodes = attrs.evolve(network, directed=False)
    pairs = nodes.from_keys(np.unique(nodes.keys(nodes.oriented(network.edges))))
    graph = Graph.holding(network, network.edges)
    both = np.array([graph.values_of(pairs), graph.values_of(pairs[:, ::-1])])
    values = both.max(axis=0) if larger else both.min(axis=0)
    return nodes.having(pairs[values != 0], values[values != 0])


def on_extremes(network: Network, nodes: Network, inner: Term, larger: bool) -> Term:
    """A term of the `symmetrized` network, on these `nodes`, as one of the directed one."""
    require_narrow(size := len(inner.names))

    def state(graph: Graph) -> ExtremeChange:
        change = ExtremeChange(larger=larger, size=size, derived=derived_graph(nodes, graph))
        replay(graph.ties_on(network), change)
        for field, value in called("inner", inner.on(change.derived)).items():
            setattr(change, field, value)
        return change

    resting = ExtremeChange(larger=larger, size=size, **called("inner", inner.change))
    hints = {"triadic": inner.triadic, "reciprocal": True, "breaks": inner.breaks}
    return Term(inner.names, resting, inner.empty, state=state, **hints)  # type: ignore[arg-type]
