"""The classes that loading builds for a model, by the names that saved files know them by.

These names and the classes' arguments are part of the format: keep the old ones readable.
"""

from functools import cache
from typing import Any

from ergm.formulas.interpreter import Expression
from ergm.models.constraint_formulas import Dyads
from ergm.network import constraints, degree_constraints, dyad_constraints
from ergm.network.attributes import AsIs, BySize
from ergm.network.columns import Collapsed, GivenValues
from ergm.network.joining import SeparateNetworks
from ergm.network.part_constraints import ByPart
from ergm.statistics.base import term_name
from ergm.statistics.coefficients import Chosen, Renamed, Tangent
from ergm.statistics.networks import ByNetwork
from ergm.statistics.operators import CurvedWithin, GivenOffset, Joined
from ergm.statistics.pooled import Summed
from ergm.statistics.taper import Taper
from ergm.statistics.vocabulary import term_classes


@cache
def catalogue() -> dict[str, Any]:
    """The class behind each name."""
    return {f"term/{term_name(term)}": term for term in term_classes()} | {
        "term/by_network": ByNetwork,
        "term/chosen": Chosen,
        "term/curved_within": CurvedWithin,
        "term/given_offset": GivenOffset,
        "term/joined": Joined,
        "term/renamed": Renamed,
        "term/summed": Summed,
        "term/tangent": Tangent,
        "term/taper": Taper,
        "attribute/collapsed": Collapsed,
        "attribute/expression": Expression,
        "attribute/given": GivenValues,
        "constraint/block_diagonal": dyad_constraints.BlockDiagonal,
        "constraint/by_part": ByPart,
        "constraint/dyads": Dyads,
        "constraint/egocentric": dyad_constraints.Egocentric,
        "constraint/fixed_all_but": dyad_constraints.FixedAllBut,
        "constraint/fixed_as": dyad_constraints.FixedAs,
        "constraint/fixed_degree_distribution": degree_constraints.FixedDegreeDistribution,
        "constraint/blocks": dyad_constraints.Blocks,
        "constraint/bounded_degrees": degree_constraints.BoundedDegrees,
        "constraint/fixed_degrees": degree_constraints.FixedDegrees,
        "constraint/fixed_dyads": constraints.FixedDyads,
        "constraint/fixed_edge_count": degree_constraints.FixedEdgeCount,
        "constraint/free_dyads": constraints.FreeDyads,
        "constraint/observed": constraints.Observed,
        "constraint/separate_networks": SeparateNetworks,
        "levels/as_is": AsIs,
        "levels/by_size": BySize,
    }
