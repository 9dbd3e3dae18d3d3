"""One specification for several networks or layers that share the coefficients."""

from typing import Any

import attrs

from ergm.errors import InputError
from ergm.models.constraint_formulas import as_constraints
from ergm.models.specification import Specification
from ergm.network.degree_constraints import FixedEdgeCount
from ergm.network.joining import SeparateNetworks, variables_of, with_levels_of
from ergm.network.network import Network
from ergm.statistics.pooled import adding_up
from ergm.statistics.response import Response


def specification_for(
    graph: Any, statistics: Any, constraints: Any, ties: Response, fitted: Network | None = None
) -> Specification:
    """The specification of one network, or of a list or dict of them.

    If it is to get the coefficients of a `fitted` network, it also gets that one's coding.
    """
    network, constraints = ties.read_joined(graph), as_constraints(constraints)
    if fitted is not None and fitted.sizes:
        table = variables_of(network).after(variables_of(fitted))
        network = attrs.evolve(with_levels_of(fitted, network), variables=table)
    if len(network.blocks) > 1 and FixedEdgeCount() in constraints:
        raise InputError(
            "The constraint `edges` cannot fix the size of each of several networks or layers. Use "
            "an edges term, or the constraint `degrees`."
        )
    if network.sizes and SeparateNetworks(network.sizes) not in constraints:
        constraints += (SeparateNetworks(network.sizes),)
    return Specification(network, adding_up(statistics, network), constraints)
