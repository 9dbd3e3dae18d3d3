"""Control variates for valued ties, as in `toggling.controls`.

Among a few common values, a dyad's law given the rest of the graph is quick to sum. If the dyad has
one of them, its change statistics less their mean under that law have mean zero.
"""

import math
from typing import Any, Self

import numpy as np
from numba import types

from ergm.network.graph import IN, OUT
from ergm.network.references import Reference
from ergm.network.space import SampleSpace
from ergm.runtime.compiling import Floats, Ints, Pluggable, isolated
from ergm.runtime.compiling.machine import keep_scalar, shifted, wide
from ergm.samplers.toggling.graph_chain import CHAIN_TYPE, FURTHER, ChainState

#: The most values that are summed over.
MOST_VALUES = 14
_MOST_DYADS_PER_TIE = 14


class ValueControls(Pluggable):
    """The `count` of `dyads` to sum over, and their `size` nonzero `values`, with log h of each."""

    count: int
    dyads: Ints
    size: int
    values: Floats
    logs: Floats
    has_zeros: int
    weights: Floats
    #: The work of one sum, in units of `Chain.sweep_cost`.
    cost: float

    @classmethod
    def of(cls, space: SampleSpace, ties: int, values: np.ndarray, reference: Reference) -> Self:
        """Those for graphs of about so many ties. They cost infinitely much if they cannot pay."""
        if not len(values) or space.free_count > _MOST_DYADS_PER_TIE * max(ties, 16):
            return cls(cost=math.inf)
        return cls(
            count=space.free_count,
            dyads=space.listed_dyads,
            size=len(values),
            values=values,
            logs=reference.log(values),
            has_zeros=reference.has_zeros,
            weights=isolated(len(values), np.float64),
            cost=0.7 * (1 + len(values)) * space.free_count,
        )

    @classmethod
    def signatures(cls) -> dict[str, Any]:
        return {"write": types.void(cls._numba_type_, CHAIN_TYPE, types.CPointer(types.float64))}

    def write(self, chain: ChainState, out: Floats) -> None:
        """Write a control for each statistic, then the `FURTHER` ones."""
        running, changes, graph, _, _ = chain
        for k in range(running.size + FURTHER):
            out[k] = 0.0
        last, weights, further = (
            max(graph.edge_count - 1, 0),
            self.weights,
            shifted(out, running.size),
        )
        tail, head = graph.edge(last)
        for index in range(self.count):
            i, j = wide(self.dyads[2 * index]), wide(self.dyads[2 * index + 1])
            held = graph.value(i, j)
            is_common = held == 0
            for k in range(self.size):
                keep_scalar()
                is_common |= held == self.values[k]
            if not is_common or graph.halted():
                continue
            if held:
                graph.remove(i, j)
            top = 0.0 if self.has_zeros else -math.inf
            for k in range(self.size):
                graph.tie = self.values[k]
                running.evaluate(changes, graph, i, j, k)
                weights[k] = running.evaluated_gain(k) + self.logs[k]
                top = max(top, weights[k])
            total = math.exp(-top) if self.has_zeros else 0.0
            for k in range(self.size):
                keep_scalar()
                weights[k] = math.exp(weights[k] - top)
                total += weights[k]
            tied = mean = 0.0
            for k in range(self.size):
                share = weights[k] / total
                running.add_to(out, k, (held == self.values[k]) - share)
                tied, mean = tied + share, mean + share * self.values[k]
            degrees = float(graph.degree(i, OUT) + graph.degree(j, IN))
            further[0] += held - mean
            further[1] += (held != 0) - tied
            further[2] += (held - mean) * mean
            further[3] += (held - mean) * degrees
            further[4] += ((held != 0) - tied) * tied
            further[5] += ((held != 0) - tied) * degrees
            if held:
                graph.tie = held
                graph.add(i, j)
                # That overwrote the end of the edge list.
                graph.edge_list[2 * last], graph.edge_list[2 * last + 1] = tail, head
