"""Several networks that share a model, joined as one network with no ties between them."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.models.specification import Specification, as_constraints
from ergm.network.constraints import Constraint, FixedEdgeCount
from ergm.network.convert import as_network
from ergm.network.network import ABSENT, Network, no_edges
from ergm.network.space import SampleSpace
from ergm.statistics.terms import Terms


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


def joint_specification(graphs: Sequence[Any], statistics: Any, constraints: Any) -> Specification:
    """One specification for all `graphs`. Node u of graph k is labelled (k, u)."""
    if not graphs or any(isinstance(graph, list | tuple | int) for graph in graphs):
        raise InputError(
            "A list must hold one or more networks. For a list of edges pass nx.Graph(edges), and "
            "for rows of an adjacency matrix np.array(rows)."
        )
    networks = [as_network(graph) for graph in graphs]
    if len(networks) == 1:
        return Specification(networks[0], statistics, constraints)
    if len(kinds := {network.kind for network in networks}) > 1:
        raise InputError(f"Networks that share a model must be of one kind, not {sorted(kinds)}.")
    constraints = as_constraints(constraints)
    if FixedEdgeCount() in constraints:
        raise InputError(
            "The constraint `edges` cannot fix the size of each of several networks. Use an "
            "edges term, or the constraint `degrees`."
        )
    separate = SeparateNetworks(tuple(network.n for network in networks))
    joint = Specification(_union(networks), statistics, (*constraints, separate))
    _require_additive(joint.terms, networks)
    return joint


def _union(networks: Sequence[Network]) -> Network:
    firsts = np.cumsum([0] + [network.n for network in networks]).astype(np.int32)
    names = dict.fromkeys(name for network in networks for name in network.attributes)
    attributes = {
        name: [v for each in networks for v in each.attributes.get(name, [ABSENT] * each.n)]
        for name in names
    }
    attributes.setdefault("network", [k for k, each in enumerate(networks) for _ in each.labels])
    modes = [network.modes for network in networks if network.modes is not None]
    return Network(
        [(k, label) for k, network in enumerate(networks) for label in network.labels],
        edges=np.concatenate([each.edges + first for each, first in zip(networks, firsts)]),
        directed=networks[0].directed,
        modes=np.concatenate(modes) if modes else None,
        missing=np.concatenate([each.missing + first for each, first in zip(networks, firsts)]),
        attributes=attributes,
        weighted=any(network.weighted for network in networks),
    )


def _require_additive(terms: Terms, networks: Sequence[Network]) -> None:
    """Refuse statistics, such as density, that see the other networks' nodes."""
    gains = terms.observed - terms.evaluate(no_edges())
    for statistic, part, place in zip(terms.statistics, terms.parts, terms.slices):
        try:
            apart = [Terms([statistic], network) for network in networks]
        except InputError:
            continue  # It names levels or attributes that only the joint network has.
        if any(each.names != part.names for each in apart):
            continue
        total = sum(each.observed - each.evaluate(no_edges()) for each in apart)
        if part.features is not None and np.ptp(part.features) > 0:
            continue  # Levels chosen by position may differ between the networks.
        if not np.allclose(total, gains[place]):
            raise InputError(
                f"{part.names[0]} depends on the size of the network, so it cannot be shared by "
                "several. Use counts such as edges, triangle or gwesp in its place."
            )
