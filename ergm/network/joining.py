"""Several networks that share a model, joined as one network with no ties between them."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import attrs
import numpy as np

from ergm.network.columns import is_missing
from ergm.network.constraints import Constraint, fixed_by
from ergm.network.network import ABSENT, Network
from ergm.network.space import SampleSpace
from ergm.network.variables import NetworkVariables
from ergm.reading.ties import FIXED_DYADS
from ergm.runtime.imports import is_a

_MOST_LEVELS, _MOST_NOTES = 1000, 5


@attrs.frozen
class SeparateNetworks(Constraint):
    """No ties between the consecutive groups of nodes that have these sizes."""

    sizes: tuple[int, ...]

    @property
    def groups(self) -> np.ndarray:
        """The number of the network that each node came from."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def restrict(self, space: SampleSpace) -> SampleSpace:
        return space.closing(self.groups, ~np.eye(len(self.sizes), dtype=bool))


def union(networks: Sequence[Network], keys: Sequence[Hashable] = ()) -> Network:
    """The networks as one. Node u of network k is labelled (k, u), or with its key for k."""
    variables, keys = NetworkVariables.of(networks, keys), keys or range(len(networks))
    firsts = np.cumsum([0] + [network.n for network in networks]).astype(np.int32)
    names = dict.fromkeys(name for network in networks for name in network.attributes)
    attributes = {
        name: [v for each in networks for v in each.attributes.get(name, [ABSENT] * each.n)]
        for name in names
    }
    attributes.setdefault("network", [k for k, each in enumerate(networks) for _ in each.labels])
    modes = [network.modes for network in networks if network.modes is not None]
    values = [network.values for network in networks if network.values is not None]
    return Network(
        [(key, label) for key, network in zip(keys, networks) for label in network.labels],
        edges=np.concatenate([each.edges + first for each, first in zip(networks, firsts)]),
        directed=networks[0].directed,
        modes=np.concatenate(modes) if modes else None,
        missing=np.concatenate([each.missing + first for each, first in zip(networks, firsts)]),
        attributes=attributes,
        graph_attributes=_joint_attributes(networks, keys),
        weighted=any(network.weighted for network in networks),
        ordered=all(network.ordered for network in networks),
        sizes=tuple(network.n for network in networks),
        response=networks[0].response,
        values=np.concatenate(values) if values else None,
        reference=networks[0].reference,
        variables=variables,
        layers=networks[0].layers,
        notes=tuple(dict.fromkeys(note for each in networks for note in each.notes))[:_MOST_NOTES],
    )


def members(network: Network) -> list[Network]:
    """The nodes of each network in a union, under their own labels. Any other is its only one."""
    if not all(type(label) is tuple and len(label) == 2 for label in network.labels):
        return [network]
    found, start = [], 0
    for _, group in groupby(network.labels, key=lambda label: label[0]):  # type: ignore[index]
        labels = [label[1] for label in group]  # type: ignore[index]
        modes = None if network.modes is None else network.modes[start : start + len(labels)]
        found.append(
            Network(
                labels,
                directed=network.directed,
                modes=modes,
                ordered=network.ordered,
                was_saved=network.was_saved,
            )
        )
        start += len(labels)
    return found


def separated(network: Network, which: Sequence[int] | None = None) -> list[Network]:
    """The networks of a union, or those with some numbers, or else the network itself.

    Each has its own labels, ties and covariates, but the levels of all.
    """
    if not network.sizes:
        return [network]
    order = np.argsort(network.edges[:, 0], kind="stable")
    ends, levels = np.cumsum([0, *network.sizes]).tolist(), _levels_in(network)
    cuts, table = np.searchsorted(network.edges[order, 0], ends), network.variables
    numbers = range(len(network.sizes)) if which is None else which
    parts = ((k, ends[k], ends[k + 1], order[cuts[k] : cuts[k + 1]]) for k in numbers)
    return [
        Network(
            [label[1] for label in network.labels[start:stop]],  # type: ignore[index]
            network.edges[own] - np.int32(start),
            network.directed,
            None if network.modes is None else network.modes[start:stop],
            attributes={name: column[start:stop] for name, column in network.attributes.items()},
            graph_attributes={
                name: each[k]
                for name, each in network.graph_attributes.items()
                if isinstance(each, Mapping) and k in each
            },
            ordered=network.ordered,
            was_saved=network.was_saved,
            response=network.response,
            values=None if network.values is None else network.values[own],
            reference=network.reference,
            levels=levels,
            variables=table and attrs.evolve(table, own=table.own[k : k + 1]),
            layers=network.layers,
        )
        for k, start, stop, own in parts
    ]


def keys_of(network: Network) -> list[Hashable]:
    """What the labels call each network of a union."""
    return [network.labels[stop - 1][0] for stop in np.cumsum(network.sizes).tolist()]  # type: ignore[index]


def variables_of(network: Network) -> NetworkVariables:
    """What `N` knows of the network, or of each in a union."""
    return network.variables or NetworkVariables.of(separated(network))


def _levels_in(network: Network) -> dict[Hashable, list[Any]]:
    """The values of each attribute that has few. Those of two modes have no levels in common."""
    levels = {}
    for name, column in network.attributes.items() if network.modes is None else ():
        with suppress(TypeError):  # It holds lists or the like.
            if (
                len(found := dict.fromkeys([*column, *network.levels.get(name, ())]))
                <= _MOST_LEVELS
            ):
                levels[name] = [value for value in found if not is_missing(value)]
    return levels


def with_levels_of(other: Network, network: Network) -> Network:
    """The network, with the levels of another counting among its own."""
    known = _levels_in(other)
    return attrs.evolve(network, levels={x: known[x] for x in network.attributes if x in known})


def is_of_pairs(value: Any) -> bool:
    """Whether a value is a matrix or a graph, and so may be a covariate of pairs."""
    return len(getattr(value, "shape", ())) == 2 or is_a(value, "networkx", "Graph")


def _joint_attributes(networks: Sequence[Network], keys: Sequence[Hashable]) -> dict[Any, Any]:
    """The fixed dyads of all, and each covariate of pairs by the number of its network."""
    joint: dict[Any, Any] = {}
    for k, (key, network) in enumerate(zip(keys, networks)):
        for name, value in network.graph_attributes.items():
            if is_of_pairs(value):
                joint.setdefault(name, {})[k] = value
        for constraint in fixed_by(network):
            pairs = (((key, u), (key, v)) for u, v in constraint.dyads)
            joint.setdefault(FIXED_DYADS, []).extend(pairs)
    return joint
