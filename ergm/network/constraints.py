"""What a constraint is, and those that list the dyads that they fix."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import attrs

from ergm.errors import InputError
from ergm.network.network import Network
from ergm.network.space import SampleSpace
from ergm.reading.ties import FIXED_DYADS


class Constraint(ABC):
    """A rule that every graph of a model obeys."""

    @property
    def description(self) -> str:
        """Its name in formulas, with the settings that were given where they are short."""
        kind: Any = type(self)
        fields = attrs.fields(kind) if attrs.has(kind) else ()
        values = ((field, getattr(self, field.name)) for field in fields)
        settings = ", ".join(
            f"{field.name}={repr(value) if len(repr(value)) <= 24 else '...'}"
            for field, value in values
            if repr(value) != repr(field.default)
        )
        return getattr(self, "called", kind.__name__) + f"({settings})" * bool(settings)

    @abstractmethod
    def restrict(self, space: SampleSpace) -> SampleSpace:
        """The part of `space` that obeys the rule."""


def as_pairs(dyads: Any) -> tuple[Any, ...]:
    """Pairs of labels, or a graph's edges, as a tuple."""
    try:
        return tuple((u, v) for u, v in (dyads.edges() if hasattr(dyads, "adj") else dyads))
    except (TypeError, ValueError) as error:
        raise InputError("Give dyads as pairs of node labels, or as a graph's edges.") from error


@attrs.frozen
class FixedDyads(Constraint):
    """These dyads, given as pairs of labels or as a graph, keep their observed state."""

    dyads: tuple[Any, ...] = attrs.field(converter=as_pairs)

    def restrict(self, space: SampleSpace) -> SampleSpace:
        return space.fixing(space.network.dyads(self.dyads))


@attrs.frozen
class KnownPast(Constraint):
    """A dyad whose state in the wave before is unknown says nothing about change."""

    def restrict(self, space: SampleSpace) -> SampleSpace:
        past = space.network.past
        return space.fixing(past.unknown) if past and past.is_observed else space


def fixed_by(network: Network) -> list[FixedDyads]:
    """The constraint that the data themselves state, in the graph attribute `fixed_dyads`."""
    if not (pairs := as_pairs(network.graph_attributes.get(FIXED_DYADS, ()))):
        return []
    nodes = set(network.labels)
    if not any(u in nodes or v in nodes for u, v in pairs):
        raise InputError(
            f"graph.graph[{FIXED_DYADS!r}] lists {pairs[0]}, but none of the graph's nodes. If you "
            "relabelled the nodes, relabel that list too; or else delete it."
        )
    # A node that was removed takes its dyads with it.
    return [FixedDyads([(u, v) for u, v in pairs if u in nodes and v in nodes])]


@attrs.frozen
class FreeDyads(Constraint):
    """Only these dyads may change; all others keep their observed state."""

    dyads: tuple[Any, ...] = attrs.field(converter=as_pairs)

    def restrict(self, space: SampleSpace) -> SampleSpace:
        return space.freeing_only(space.network.dyads(self.dyads))


@attrs.frozen
class Observed(Constraint):
    """``observed``: only the unobserved dyads may change, so draws impute them."""

    called: ClassVar[str] = "observed"

    def restrict(self, space: SampleSpace) -> SampleSpace:
        return space.freeing_only(space.network.missing)
