"""Terms on one mode of a two-mode network, where pairs are valued by their shared partners."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.network.dyad_values import induced
from ergm.network.graph import OUT, Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Address, Floats, Ints, helper
from ergm.runtime.compiling.machine import keep_scalar, shifted, stack_floats, wide
from ergm.statistics.base import Change, StatefulChange, Term, call_change, called
from ergm.statistics.combining import require_narrow, zeroed
from ergm.statistics.edges import Edges
from ergm.statistics.operators import Operator
from ergm.statistics.terms import bind
from ergm.statistics.thresholds import B
from ergm.statistics.values import ONE_DYAD, NonZero, OfValues
from ergm.statistics.views import derived_graph, replay
from ergm.statistics.weights import Weights, add_step


class ProjectedChange(Change):
    """A member joins a venue. Its value with each other member there takes a step of `weights`,
    times what the dyad-independent `inner` gives that pair."""

    mode: int
    places: Ints
    weights: Weights
    inner: Change
    inner_function: Address
    size: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        member, venue = (j, i) if self.mode else (i, j)
        room, weights = stack_floats(self.size), self.weights
        for other in graph.neighbors(venue, OUT):
            value = graph.shared(member, wide(other), OUT, OUT) if weights.last > 1 else 0
            a, b = _pair(self.places, member, wide(other))
            call_change(self.inner_function, (self.inner, graph, a, b, zeroed(room, self.size)))
            for k in range(self.size):
                keep_scalar()
                add_step(weights, value, room[k], shifted(out, k * weights.size))


class ThresholdChange(StatefulChange):
    """The change of `inner` on the `derived` graph of the pairs whose value is at least `least`."""

    mode: int
    places: Ints
    least: int
    inner: Change
    inner_function: Address
    size: int
    derived: Graph

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        member, venue = (j, i) if self.mode else (i, j)
        room, derived, added = stack_floats(self.size), self.derived, 0
        derived.stop = graph.stop
        for other in graph.neighbors(venue, OUT):
            if graph.shared(member, wide(other), OUT, OUT) + 1 == self.least:
                a, b = _pair(self.places, member, wide(other))
                call_change(
                    self.inner_function, (self.inner, derived, a, b, zeroed(room, self.size))
                )
                for k in range(self.size):
                    keep_scalar()
                    out[k] += room[k]
                derived.add(a, b)
                added += 1
        for _ in range(added):
            derived.pop()

    def update(self, graph: Graph, i: int, j: int, added: int) -> None:
        member, venue = (j, i) if self.mode else (i, j)
        self.derived.stop = graph.stop
        for other in graph.neighbors(venue, OUT):
            if graph.shared(member, wide(other), OUT, OUT) + 1 == self.least:
                a, b = _pair(self.places, member, wide(other))
                self.derived.add(a, b) if added else self.derived.remove(a, b)


@helper
def _pair(places: Ints, one: int, other: int) -> tuple[int, int]:
    return wide(places[min(one, other)]), wide(places[max(one, other)])


@attrs.frozen
class _Projection(Operator, kinds=("two-mode",), takes_values=False):
    mode: ClassVar[int]

    def inner_network(self, network: Network) -> Network:
        if network.modes is None:
            raise InputError(
                f"Only a two-mode network has projections, and this is {network.kind}."
            )
        return attrs.evolve(
            induced(network, np.flatnonzero(network.modes == self.mode - 1)), modes=None
        )

    def renamed(self, name: str, network: Network) -> str:
        return f"Proj{self.mode}~{name}"

    def bind(self, network: Network) -> Term:
        nodes = self.inner_network(network)
        inner, counting = _valued(self.statistic, nodes)
        require_narrow(len(inner.names))
        table = counting.function(np.arange(network.n - nodes.n + 2.0))
        places = np.cumsum(network.modes == self.mode - 1) - 1
        fields = {"mode": self.mode - 1, "places": places, "size": len(inner.names)}
        if isinstance(self.statistic, OfValues):
            inner = attrs.evolve(inner, names=names_of(counting), empty=nodes.dyad_count * table[0])
        elif table[0].any() or table.shape[1] > 1:
            raise InputError("The form of B must have one value, and be 0 where there is no tie.")
        if not inner.dyad_independent:
            return self.named(_thresholded(network, nodes, inner, table[:, 0], fields), network)
        steps = np.diff(table, axis=0)
        weights = Weights.from_steps(steps[:1] if (steps == steps[0]).all() else steps)
        change = ProjectedChange(**fields, **called("inner", inner.change), weights=weights)
        return self.named(Term(inner.names, change, inner.empty), network)


def names_of(statistic: OfValues) -> Sequence[str]:
    """The names of a function of values, which need no network."""
    return bind(statistic, ONE_DYAD).names


def _valued(statistic: Any, nodes: Network) -> tuple[Term, OfValues]:
    """A statistic of values, as a binary term and what each tie counts in it."""
    if isinstance(statistic, OfValues):
        return bind(Edges(), nodes), statistic
    if isinstance(statistic, Edges):
        return attrs.evolve(bind(statistic, nodes), names=["nonzero"]), NonZero()
    if isinstance(statistic, B):
        return statistic.named(bind(statistic.statistic, nodes), nodes), statistic.counting
    if (term := bind(statistic, nodes)).dyad_independent:
        return (summed := B(statistic, inline=True)).named(term, nodes), summed.counting
    return term, NonZero()


def _thresholded(
    network: Network, nodes: Network, inner: Term, counts: np.ndarray, fields: dict[str, Any]
) -> Term:
    if not np.isin(counts, (0, 1)).all() or (np.diff(counts) < 0).any():
        raise InputError(
            f"{listing(inner.names)} depends on other ties, so its form must be 'nonzero' or a "
            "threshold such as ~atleast(2)."
        )
    fields = fields | {"least": (counts == 0).sum()}

    def state(graph: Graph) -> ThresholdChange:
        change = ThresholdChange(**fields, derived=derived_graph(nodes, graph))
        replay(graph.ties_on(network), change)
        for field, value in called("inner", inner.on(change.derived)).items():
            setattr(change, field, value)
        return change

    resting = ThresholdChange(**fields, **called("inner", inner.change))
    return Term(inner.names, resting, inner.empty, state=state)


@attrs.frozen
class Project(_Projection, called="Project"):
    """Terms on the nodes of one mode, where each pair has its number of shared partners as a value.

    They may be terms of [values](#values). A dyad-independent term counts each pair by its value,
    and any other term sees the pairs whose value is not 0.

    Parameters
    ----------
    statistic
        The term.
    mode
        1 or 2.
    """

    mode: int = attrs.field()  # type: ignore[misc]

    @mode.validator
    def _check_mode(self, _: object, value: int) -> None:
        if value not in (1, 2):
            raise InputError(f"The mode of Project must be 1 or 2, not {value!r}.")


class Proj1(_Projection, called="Proj1", mode=1):
    """`Project` onto the first mode."""


class Proj2(_Projection, called="Proj2", mode=2):
    """`Project` onto the second mode."""
