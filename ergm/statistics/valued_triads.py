"""How far the value of a tie is matched by the two-paths around it (Krivitsky, 2012)."""

import math
from typing import ClassVar

import attrs
import numpy as np

from ergm.network.graph import IN, OUT, Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Floats, Longs, helper, isolated, subroutine
from ergm.runtime.compiling.machine import keep_scalar, wide
from ergm.statistics.arguments import among
from ergm.statistics.base import StatefulChange, Term
from ergm.statistics.valued import ValuedStatistic, require_values, require_within


class WeightsChange(StatefulChange):
    """A tie is the focus of some two-paths, and a leg of paths around `count` other ties.

    What does not depend on its own value is kept for the dyad `last`, which is often weighed again.
    """

    cyclical: int
    #: Whether each step takes the second of its two forms.
    geometric_paths: int
    adds: int
    geometric_effect: int
    last: int
    own: float
    count: int
    #: For each other tie: the start and end of its paths; its value, the other leg, and their rest.
    ends: Longs
    others: Floats

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        if self.last != i * graph.n + j:
            _survey(self, graph, i, j)
            self.last = i * graph.n + j
        total = _mean(self.geometric_effect, graph.tie, self.own)
        for k in range(self.count):
            keep_scalar()
            focus, leg, rest = self.others[3 * k], self.others[3 * k + 1], self.others[3 * k + 2]
            path = _mean(self.geometric_paths, graph.tie, leg)
            after = rest + path if self.adds else max(rest, path)
            if after != rest:
                before = _mean(self.geometric_effect, focus, rest)
                total += _mean(self.geometric_effect, focus, after) - before
        out[0] += total

    def update(self, graph: Graph, i: int, j: int, added: int) -> None:
        if self.last != i * graph.n + j:
            self.last = -1


@helper
def _mean(geometric: int, one: float, other: float) -> float:
    return math.sqrt(one * other) if geometric else min(one, other)


@helper
def _strength(change: WeightsChange, graph: Graph, start: int, end: int, enough: float) -> float:
    """The combined two-paths from `start` to `end`, or as many as reach `enough`."""
    total = 0.0
    for middle in graph.common(start, end, OUT, IN):
        path = _mean(change.geometric_paths, graph.value(start, middle), graph.value(middle, end))
        total = total + path if change.adds else max(total, path)
        if total >= enough:
            break
    return total


@subroutine
def _survey(change: WeightsChange, graph: Graph, i: int, j: int) -> None:
    back = change.cyclical & graph.directed
    change.own = _strength(change, graph, j if back else i, i if back else j, math.inf)
    count, ends, others = 0, change.ends, change.others
    # The tie is the first leg of i → j → k, and the second of k → i → j.
    for k in graph.common(i, j, IN if back else OUT, OUT):
        ends[2 * count], ends[2 * count + 1], others[3 * count + 1] = i, k, graph.value(j, k)
        count += 1
    for k in graph.common(i, j, IN, OUT if back else IN):
        ends[2 * count], ends[2 * count + 1], others[3 * count + 1] = k, j, graph.value(k, i)
        count += 1
    change.count = 0
    for index in range(count):
        start, end, leg = wide(ends[2 * index]), wide(ends[2 * index + 1]), others[3 * index + 1]
        focus = graph.value(end, start) if back else graph.value(start, end)
        # From this strength on, the tie in hand could change nothing.
        enough = math.inf if change.geometric_effect else focus
        enough = enough if change.adds or change.geometric_paths else min(enough, leg)
        rest = _strength(change, graph, start, end, enough)
        if rest < enough:
            at = 3 * change.count
            others[at], others[at + 1], others[at + 2] = focus, leg, rest
            change.count += 1


@attrs.frozen
class _Weights(ValuedStatistic, kinds=("undirected", "directed")):
    """Ties, each as far as two-paths match its value.

    Parameters
    ----------
    twopath
        The strength of a path: the "min" or the "geomean" of its two values.
    combine
        That of all the paths: their "max" or their "sum".
    affect
        What a tie counts: the "min" or the "geomean" of its value and that strength.
    """

    cyclical: ClassVar[bool]

    twopath: str = attrs.field(default="min", validator=among("min", "geomean"))
    combine: str = attrs.field(default="max", validator=among("max", "sum"))
    affect: str = attrs.field(default="min", validator=among("min", "geomean"))

    def bind(self, network: Network) -> Term:
        require_values(self, network)
        require_within(stem := self.names(network)[0], network, 0)

        def state(graph: Graph | None = None) -> WeightsChange:
            return WeightsChange(
                cyclical=self.cyclical,
                geometric_paths=self.twopath == "geomean",
                adds=self.combine == "sum",
                geometric_effect=self.affect == "geomean",
                last=-1,
                ends=isolated(4 * network.n, np.int64),
                others=isolated(6 * network.n, np.float64),
            )

        name = f"{stem}.{self.twopath}.{self.combine}.{self.affect}"
        return Term([name], state(), triadic=True, state=state)


class TransitiveWeights(_Weights, cyclical=False):
    """The sum over ties i → j of how far the paths i → k → j match their value."""


class CyclicalWeights(_Weights, cyclical=True):
    """The sum over ties i → j of how far the paths j → k → i match their value."""
