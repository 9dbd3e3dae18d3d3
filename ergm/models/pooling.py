"""One specification for several networks that share the coefficients."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ergm.errors import InputError
from ergm.models.constraint_formulas import as_constraints
from ergm.models.specification import Specification
from ergm.network.degree_constraints import FixedEdgeCount
from ergm.network.joining import SeparateNetworks, separated, union
from ergm.network.network import Network, no_edges
from ergm.statistics import Edges, Statistic
from ergm.statistics.response import Response
from ergm.statistics.terms import Terms, bind

_MOST_TRIED = 10


def specification_for(
    graph: Any, statistics: Any, constraints: Any, response: Response
) -> Specification:
    """The specification of one network, or of a list of them."""
    if isinstance(graph, list | tuple):
        return joint_specification(response.read_each(graph), statistics, constraints)
    specification = Specification(network := response.read(graph), statistics, constraints)
    if network.past and len(network.sizes) > 1:
        _require_shared(specification, separated(network))
    return specification


def joint_specification(
    networks: Sequence[Network], statistics: Any, constraints: Any
) -> Specification:
    """One specification for all `networks`."""
    if len(networks) == 1:
        return Specification(networks[0], statistics, constraints)
    if len(kinds := {network.kind for network in networks}) > 1:
        raise InputError(f"Networks that share a model must be of one kind, not {sorted(kinds)}.")
    if any(network.past for network in networks):
        raise InputError("Several series cannot share a fit. Fit each, or join them wave by wave.")
    separate = SeparateNetworks(tuple(network.n for network in networks))
    joint = Specification(union(networks), statistics, (*as_constraints(constraints), separate))
    _require_shared(joint, networks)
    return joint


def _require_shared(joint: Specification, networks: Sequence[Network]) -> None:
    """Refuse what would not hold for each of the networks by itself."""
    if FixedEdgeCount() in joint.constraints:
        raise InputError(
            "The constraint `edges` cannot fix the size of each of several networks. Use an "
            "edges term, or the constraint `degrees`."
        )
    # A few of the largest networks show as well as all whether a statistic adds up.
    few = sorted(networks, key=lambda network: -len(network.edges))[:_MOST_TRIED]
    _require_additive(_on(joint, few), few)


def _on(joint: Specification, networks: Sequence[Network]) -> Terms:
    """The terms on the union of these networks, less those that name what only others have."""
    network, statistics = union(networks), list[Statistic]([Edges()])
    for statistic in joint.terms.statistics:
        with suppress(InputError):
            bind(statistic, network)
            statistics.append(statistic)
    return Terms(statistics, network)


def _require_additive(terms: Terms, networks: Sequence[Network]) -> None:
    """Refuse statistics, such as density, that see the other networks' nodes."""
    gains = terms.observed - terms.evaluate(no_edges())
    for index, place in enumerate(terms.slices):
        apart = bound_apart(terms, index, networks)
        total = sum(each.observed - each.evaluate(no_edges()) for each in apart)
        if apart and not np.allclose(total, gains[place]):
            raise InputError(
                f"{terms.names[place.start]} depends on the size of the network, so it cannot be "
                "shared by several. Use counts such as edges, triangle or gwesp in its place."
            )


def bound_apart(terms: Terms, index: int, networks: Iterable[Network]) -> list[Terms]:
    """One statistic of a union on each of its networks, unless it has meaning only on the union."""
    part = terms.parts[index]
    if part.features is not None and np.ptp(part.features) > 0:
        return []  # Levels chosen by position may differ between the networks.
    try:
        apart = [Terms([terms.statistics[index]], network) for network in networks]
    except InputError:
        return []  # It names levels, attributes or nodes that only the union has.
    return apart if all(each.names == part.names for each in apart) else []
