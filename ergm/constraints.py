"""Constraints on the sample space, for ``constraints=`` in models and fits."""

from ergm.network.constraints import (
    Blocks,
    BoundedDegrees,
    Constraint,
    FixedDegrees,
    FixedDyads,
    FixedEdgeCount,
    FreeDyads,
    Observed,
)

__all__ = [
    "Blocks",
    "BoundedDegrees",
    "Constraint",
    "FixedDegrees",
    "FixedDyads",
    "FixedEdgeCount",
    "FreeDyads",
    "Observed",
]
