"""The only classes that loading builds, by the names that saved files know them by.

These names and the classes' arguments are part of the format: keep the old ones readable.
"""

from functools import cache
from typing import Any

import ergm
from ergm import constraints, proposals
from ergm.inference.several import SeparateNetworks
from ergm.network.attributes import AsIs, BySize
from ergm.statistics.vocabulary import FAMILIES, family_members, term_name

_CONSTRAINTS = {
    "blocks": constraints.Blocks,
    "bounded_degrees": constraints.BoundedDegrees,
    "fixed_degrees": constraints.FixedDegrees,
    "fixed_dyads": constraints.FixedDyads,
    "fixed_edge_count": constraints.FixedEdgeCount,
    "free_dyads": constraints.FreeDyads,
    "observed": constraints.Observed,
    "separate_networks": SeparateNetworks,
}
_LEVELS = {"as_is": AsIs, "by_size": BySize}
_PROPOSALS = ("Informed", "Reciprocal", "TieNoTie", "Triadic")
_SAMPLERS = (
    "AuxiliaryGibbs",
    "ExactEnumeration",
    "Glauber",
    "Independent",
    "Metropolis",
    "Perfect",
    "Tempering",
)


@cache
def classes() -> dict[str, Any]:
    """The class behind each name."""
    groups: dict[str, dict[str, Any]] = {
        "term": {term_name(term): term for family in FAMILIES for term in family_members(family)},
        "constraint": _CONSTRAINTS,
        "levels": _LEVELS,
        "proposal": {name: getattr(proposals, name) for name in _PROPOSALS},
        "sampler": {name: getattr(ergm, name) for name in _SAMPLERS},
    }
    return {
        f"{group}/{name}": member
        for group, members in groups.items()
        for name, member in members.items()
    }


@cache
def names() -> dict[type, str]:
    """The name of each class."""
    return {member: name for name, member in classes().items()}
