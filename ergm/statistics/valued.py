"""The base of statistics that read the values of ties."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, ClassVar

import attrs

from ergm.errors import InputError
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Floats, helper
from ergm.statistics.base import Statistic, Term, term_name


class ValuedStatistic(Statistic, takes_values=True):
    """A function of a graph whose ties have values.

    It is written as a `Statistic` is, but `change` also gets the value of the tie, and can read
    those of others as ``graph.value(i, j)``.

    Examples
    --------
    >>> import ergm, networkx as nx
    >>> class Returned(ergm.ValuedStatistic):
    ...     def change(self, graph, i, j, value, out):
    ...         out[0] = min(value, graph.value(j, i))
    >>> graph = nx.DiGraph([(0, 1, {"calls": 5}), (1, 0, {"calls": 2})])
    >>> float(ergm.summary(graph, [Returned()], response="calls")["returned"])
    2.0
    """

    #: The values besides 0 at which `change` may jump. Set it, even to (), if `change` is smooth
    #: between them, also at fractions. Sums over large counts then skip most of them.
    breaks: ClassVar[Sequence[float] | None] = None

    def change(  # type: ignore[override]
        self, graph: Graph, i: int, j: int, value: float, out: Floats
    ) -> None:
        """Write to ``out[k]`` what statistic k gains as the dyad (i, j) goes from 0 to `value`."""
        raise NotImplementedError

    def bind(self, network: Network) -> Term:
        require_values(self, network)
        if type(self).change is ValuedStatistic.change:
            raise InputError(
                f"{type(self).__name__} needs a method change(graph, i, j, value, out)."
            )
        breaks = None if self.breaks is None else tuple(map(float, self.breaks))
        return attrs.evolve(super().bind(network), breaks=breaks)

    def _change_function(self) -> Callable[..., None]:
        return _given_the_value(type(self).change)


@cache
def _given_the_value(written: Callable[..., None]) -> Callable[..., None]:
    inner = helper(written)

    def change(self: Any, graph: Graph, i: int, j: int, out: Floats) -> None:
        inner(self, graph, i, j, graph.tie, out)

    change.__module__ = written.__module__  # Only the package's own code is cached on disk.
    return change


def require_values(statistic: Statistic, network: Network) -> None:
    """Refuse a statistic of values on a binary network."""
    if not network.is_valued:
        raise InputError(
            f"{term_name(type(statistic))} needs ties with values, and these are binary. Pass "
            "response= to name the edge attribute that holds them. On a two-mode network, it can "
            "also stand directly within Proj1 or Proj2."
        )


def require_within(name: str, network: Network, low: float, high: float = float("inf")) -> None:
    """Refuse a term that is undefined on some values of the network or of its reference."""
    assert network.values is not None
    ends = network.values.min(initial=low), network.values.max(initial=low)
    source = "the network has others"
    if reference := network.reference:
        ends, source = (reference.low, reference.high), f"{reference} allows others"
    if ends[0] < low or ends[1] > high:
        limits = f"from {low:g} " + ("up" if high == float("inf") else f"to {high:g}")
        raise InputError(f"{name} is defined only for values {limits}, and {source}. Drop it.")
