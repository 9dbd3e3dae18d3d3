"""Goodness of fit for several relations: each layer's own features, and how the layers overlap."""

from functools import partial

import attrs
import numpy as np

from ergm.diagnostics.structure import Feature, MeasuredGraph, Values, structural_features
from ergm.network.layering import Layout
from ergm.network.network import Network
from ergm.numerics import joint_codes


def layer_features(network: Network, rng: np.random.Generator) -> dict[str, Feature]:
    """A layer's features are named as in "advice.degree"."""
    layout, features = Layout(network), {}
    for number, layer in enumerate(network.layers):
        nodes = layout.layer(number)
        for name, feature in structural_features(nodes, rng).items():
            measure = partial(_in_layer, layout, number, nodes, feature)
            title = f"{layer.name}: {feature.title}"
            features[f"{layer.name}.{name}"] = attrs.evolve(feature, title=title, measure=measure)
    note = "In the overlap, an undirected tie counts in both directions." * network.is_mixed
    overlap = Feature("Dyads by their tied layers", partial(_overlap, layout), note=note)
    return features | {"overlap": overlap}


def _in_layer(
    layout: Layout, number: int, nodes: Network, feature: Feature, measured: MeasuredGraph
) -> Values:
    if number not in (known := measured.layers):
        known[number] = MeasuredGraph(nodes, layout.ties_in(number, measured.edges))
    return feature.measure(known[number])


def _overlap(layout: Layout, measured: MeasuredGraph) -> Values:
    network, keys = layout.network, []
    for number, layer in enumerate(network.layers):
        edges = layout.ties_in(number, measured.edges)
        both = np.concatenate([edges, edges[:, ::-1]])
        keys.append(network.keys(both if network.directed and not layer.directed else edges))
    if not len(dyads := np.unique(np.concatenate(keys))):
        return {}
    tied = np.column_stack([np.isin(dyads, each) for each in keys])
    _, firsts, counts = np.unique(joint_codes(~tied.T, len(dyads)), True, return_counts=True)
    names = np.array([layer.name for layer in network.layers])
    return {" & ".join(names[tied[k]]): count for k, count in zip(firsts, counts.tolist())}
