"""Networks that share nodes, brought into one order by their labels."""

from collections.abc import Hashable, Mapping
from contextlib import suppress

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.dyad_values import induced, labelled
from ergm.network.network import ABSENT, Network


def places_in(source: Network, target: Network) -> np.ndarray:
    """The number in `target` of each node of `source`, or -1."""
    if source.labels == target.labels:
        return np.arange(source.n, dtype=np.int32)
    numbers = dict(zip(target.labels, range(target.n)))
    return np.fromiter((numbers.get(label, -1) for label in source.labels), np.int32, source.n)


def dyads_in_other(dyads: np.ndarray, source: Network, target: Network) -> np.ndarray:
    """Those dyads of `source` whose nodes `target` has too, in its numbering."""
    moved = places_in(source, target)[dyads] if len(dyads) else dyads
    return target.oriented(moved[(moved >= 0).all(axis=1)])


def in_order(network: Network, order: Mapping[Hashable, int]) -> Network:
    """The network with its nodes sorted by their numbers in `order`."""
    covariates = dict(network.graph_attributes)
    for name, value in covariates.items():
        with suppress(InputError):  # A term that reads it will say what is wrong with it.
            covariates[name] = labelled(network, value)
    nodes = np.argsort([order[label] for label in network.labels])
    return _moved(network, induced(attrs.evolve(network, graph_attributes=covariates), nodes))


def on_nodes(network: Network, order: Mapping[Hashable, int]) -> Network:
    """As `in_order`, with the nodes that it lacks added. They have no ties or attributes."""
    if list(network.labels) == list(order):
        return network
    network, nodes = in_order(network, order), Network(list(order))
    places = places_in(nodes, network)
    attributes = {
        name: [ABSENT if k < 0 else column[k] for k in places.tolist()]
        for name, column in network.attributes.items()
    }
    modes = None if network.modes is None else network.modes[places]
    wider = attrs.evolve(network, labels=nodes.labels, attributes=attributes, modes=modes)
    return _moved(network, wider)


def _moved(source: Network, target: Network) -> Network:
    edges, missing = (dyads_in_other(x, source, target) for x in (source.edges, source.missing))
    return attrs.evolve(target, edges=edges, missing=missing)
