"""Several relations in one `Network`: a copy of the nodes for each layer, with no ties between.

A network's layers lie one after another, and node u of layer p is labelled (p, u). A union of such
networks holds all the layers of its first network, then those of its second, and so on.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from ergm.network.compact import CompactGraph, EdgeList
from ergm.network.constraints import Constraint, fixed_by
from ergm.network.network import Layer, Network
from ergm.network.space import SampleSpace
from ergm.reading.ties import FIXED_DYADS
from ergm.runtime import memory


def stacked(networks: Sequence[Network], names: Sequence[str]) -> Network:
    """Networks with the same nodes, attributes and covariates, as the layers of one."""
    first, count, pairs = networks[0], len(networks), list(zip(names, networks))
    covariates = {name: x for name, x in first.graph_attributes.items() if name != FIXED_DYADS}
    fixed = [((p, u), (p, v)) for p, x in pairs for each in fixed_by(x) for u, v in each.dyads]
    attributes = {name: [*column] * count for name, column in first.attributes.items()}
    attributes.setdefault("layer", [name for name in names for _ in first.labels])
    return Network(
        [(name, label) for name in names for label in first.labels],
        edges=np.concatenate([x.edges + np.int32(k * first.n) for k, x in enumerate(networks)]),
        directed=any(each.directed for each in networks),
        modes=None if first.modes is None else np.tile(first.modes, count),
        missing=np.concatenate([x.missing + np.int32(k * first.n) for k, x in enumerate(networks)]),
        attributes=attributes,
        graph_attributes=covariates | ({FIXED_DYADS: fixed} if fixed else {}),
        weighted=any(each.weighted for each in networks),
        ordered=all(each.ordered for each in networks),
        layers=tuple(Layer(name, each.directed) for name, each in pairs),
    )


@attrs.frozen(eq=False, slots=False)
class Layout:
    """Where the nodes of a network with layers lie."""

    network: Network

    @cached_property
    def strides(self) -> np.ndarray:
        """For each node, how far away it lies in the next layer."""
        return np.repeat(self.network.blocks, self.network.blocks)

    @cached_property
    def layers(self) -> np.ndarray:
        """The number of each node's layer."""
        return self.network.block_of % len(self.network.layers)

    @property
    def fields(self) -> dict[str, Any]:
        """As the fields of a struct."""
        return {"layers": self.layers, "strides": self.strides}

    def places(self, layer: int = 0, count: int = 1) -> np.ndarray:
        """Each node's number in one layer of a network that has `count` layers instead."""
        sizes = self.network.sizes or [self.network.n]
        starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
        within = np.arange(self.network.n) - starts - self.layers * self.strides
        first = starts // len(self.network.layers) * count
        return (first + layer * self.strides + within).astype(np.int32)

    def ties_in(self, layer: int, dyads: np.ndarray) -> np.ndarray:
        """Those dyads that lie in a layer, numbered as in that layer alone."""
        return self._places[dyads[self.layers[dyads[:, 0]] == layer]]

    def layer(self, number: int) -> Network:
        """One layer as a network. That of a union is the union of its networks' layers."""
        if number not in (known := vars(self.network).setdefault("_layers", {})):
            known[number] = self._layer(number)
        return known[number]

    def _layer(self, number: int) -> Network:
        network, count = self.network, len(self.network.layers)
        nodes = np.flatnonzero(self.layers == number).tolist()
        labels: list[Any] = [network.labels[k] for k in nodes]
        is_added = network.attributes.get("layer", [None])[0] == network.layers[0].name
        return attrs.evolve(
            network,
            labels=[(x[0], x[1][1]) if network.sizes else x[1] for x in labels],
            edges=self.ties_in(number, network.edges),
            directed=network.directed and network.layers[number].directed,
            modes=None if network.modes is None else network.modes[nodes],
            missing=self.ties_in(number, network.missing),
            attributes={
                name: [column[k] for k in nodes]
                for name, column in network.attributes.items()
                if not (is_added and name == "layer")
            },
            graph_attributes={
                k: x for k, x in network.graph_attributes.items() if k != FIXED_DYADS
            },
            sizes=tuple(size // count for size in network.sizes),
            layers=(),
        )

    @cached_property
    def _places(self) -> np.ndarray:
        return self.places()


def each_layer(ties: CompactGraph) -> dict[str, CompactGraph]:
    """The layers of a graph by name; none if it has only one relation."""
    layout, edges = Layout(ties.network), ties.edges()
    return {
        layer.name: EdgeList(layout.layer(number), layout.ties_in(number, edges))
        for number, layer in enumerate(ties.network.layers)
    }


@attrs.frozen
class WithinLayers(Constraint):
    """No ties between layers. Beside directed layers, an undirected one has only i < j."""

    def restrict(self, space: SampleSpace) -> SampleSpace:
        if not (network := space.network).layers:
            return space
        count = len(network.layers)
        space = space.closing(Layout(network).layers, ~np.eye(count, dtype=bool))
        if network.is_mixed:
            ends, unused = np.cumsum(network.blocks).tolist(), []
            for k, size in enumerate(network.blocks):
                if not network.layers[k % count].directed:
                    memory.require(
                        30.0 * size**2,
                        f"An undirected layer of {size:,} nodes among directed ones",
                        "Make all the layers directed, or all undirected.",
                    )
                    unused.append(np.column_stack(np.tril_indices(size, -1)) + ends[k] - size)
            space = space.fixing(np.concatenate(unused))
        return space
