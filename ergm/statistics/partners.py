"""The distribution of shared partners, and weighted sums over it."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs

from ergm.errors import InputError
from ergm.network.columns import Attribute, as_attribute
from ergm.network.network import Network
from ergm.spelling import label
from ergm.statistics.arguments import among, between, counts, flag, frozen, groups, integers, needs
from ergm.statistics.base import Statistic, Term
from ergm.statistics.curved import Curved
from ergm.statistics.partner_sums import ALL, SIDES, TIED, UNTIED, Pairs, partner_term
from ergm.statistics.thresholds import Thresholded
from ergm.statistics.values import GreaterThan
from ergm.statistics.variants import Ends, Variant
from ergm.statistics.weights import Weights

__all__ = [
    "B1DSP",
    "B2DSP",
    "DSP",
    "ESP",
    "GWB1DSP",
    "GWB2DSP",
    "GWDSP",
    "GWESP",
    "GWNSP",
    "NSP",
    "CyclicalTies",
    "TransitiveTies",
]


class Partners(Variant):
    """A sum over pairs of nodes of a function of how many partners they share."""

    pairs: ClassVar[Pairs] = ALL

    @property
    def partner_type(self) -> str:
        """Which nodes count as partners in a directed network."""
        return getattr(self, "type", "OTP")

    def prefix(self, network: Network) -> str:
        """What stands before its names."""
        return ""

    def is_directed(self, network: Network) -> bool:
        """Whether the ties that it reads have a direction."""
        return network.directed

    def count_stem(self, network: Network, weighting: str = "") -> str:
        suffix = f".{self.partner_type}" if self.is_directed(network) else ""
        return f"{self.prefix(network)}{weighting}{self.ends.prefix}{self.pairs.name}{suffix}"

    def weighted(self, network: Network, weights: Weights, names: Sequence[str]) -> Term:
        return partner_term(network, self.pairs, self.ends, self.partner_type, weights, names)


@attrs.frozen
class _Histogram(Partners):
    """Pairs with given numbers of shared partners.

    Parameters
    ----------
    d
        The number of shared partners; several give a value each.
    """

    d: tuple[int, ...] = attrs.field(converter=integers, validator=counts(0))

    def bind(self, network: Network) -> Term:
        names = [f"{self.count_stem(network)}{d}" for d in self.d]
        return self.weighted(network, Weights.of_histogram(self.d, network.n), names)


@attrs.frozen
class _TypedHistogram(_Histogram):
    """Pairs with given numbers of shared partners of one type.

    Parameters
    ----------
    type
        What makes k a partner of (i, j) in a directed network: "OTP" (i → k → j), "ITP"
        (j → k → i), "OSP" (i → k ← j), "ISP" (i ← k → j) or "RTP" (i ↔ k ↔ j).
    """

    type: str = attrs.field(default="OTP", validator=among(*SIDES))


class ESP(_TypedHistogram, pairs=TIED):
    """The number of edges whose ends have exactly d shared partners."""


class DSP(_TypedHistogram):
    """The number of pairs of nodes, ordered if directed, with exactly d shared partners."""


class NSP(_TypedHistogram, pairs=UNTIED):
    """The number of untied pairs with exactly d shared partners: `dsp` less `esp`."""


class B1DSP(_Histogram, ends=Ends.FIRST_MODE):
    """The number of pairs of first-mode nodes with exactly d shared partners."""


class B2DSP(_Histogram, ends=Ends.SECOND_MODE):
    """The number of pairs of second-mode nodes with exactly d shared partners."""


@attrs.frozen
class _Geometric(Partners, Curved):
    """Geometrically weighted shared partners.

    Parameters
    ----------
    decay
        α, at least 0. Unless `fixed`, it is where the estimate starts.
    fixed
        Whether α is known, instead of being estimated.
    cutoff
        How many partner counts a summary lists at least, unless `fixed`.
    """

    decay: float | None = attrs.field(default=None, validator=attrs.validators.optional(between(0)))
    fixed: bool = attrs.field(default=False, validator=flag)
    cutoff: int = 30

    def stem(self, network: Network) -> str:
        return self.count_stem(network, "gw")

    def names(self, network: Network) -> Sequence[str]:
        return [f"{self.stem(network)}.fixed.{label(self.decay)}"]

    def largest_count(self, network: Network) -> int:
        return network.n - (2 if self.ends.mode is None else len(self.ends.nodes(network)))


@attrs.frozen
class _TypedGeometric(_Geometric):
    """Geometrically weighted shared partners of one type.

    Parameters
    ----------
    type
        The kind of partner in a directed network, as for `esp`.
    """

    type: str = attrs.field(default="OTP", validator=among(*SIDES))


class GWESP(_TypedGeometric, pairs=TIED):
    """Geometrically weighted edgewise shared partners.

    It is the sum over edges of e^α (1 - (1 - e^-α)^s), where the ends share s partners.
    """


class GWDSP(_TypedGeometric):
    """As `gwesp`, summed over all pairs of nodes."""


class GWNSP(_TypedGeometric, pairs=UNTIED):
    """As `gwesp`, summed over the untied pairs of nodes."""


class GWB1DSP(_Geometric, ends=Ends.FIRST_MODE):
    """As `gwesp`, summed over all pairs of first-mode nodes."""


class GWB2DSP(_Geometric, ends=Ends.SECOND_MODE):
    """As `gwesp`, summed over all pairs of second-mode nodes."""


@attrs.frozen
class _ClosedTies(Variant):
    """Ties with at least one partner.

    Parameters
    ----------
    attr
        Require the same value of this attribute at both ends and at the partner.
    levels
        The values of `attr` that count.
    threshold
        For valued ties: those above it count.
    """

    partner_type: ClassVar[str]

    attr: Attribute | None = attrs.field(default=None, converter=as_attribute)
    levels: Any = attrs.field(default=None, converter=frozen, validator=needs("attr"))
    threshold: float = attrs.field(default=0, validator=between(0))

    def valued(self) -> Statistic:
        binary, name = attrs.evolve(self, threshold=0), type(self).__name__.lower()
        if self.attr is not None:
            raise InputError(f"On valued ties {name} takes only threshold=. Or put it in B.")
        return Thresholded(binary, GreaterThan(self.threshold), name=name)

    def bind(self, network: Network) -> Term:
        if self.threshold:
            raise InputError("threshold is for valued ties. Pass response=, or drop it.")
        names, weights = self.names(network), Weights.from_steps([1, 0])
        if alike := groups(network, self.attr, self.levels):
            names = alike.names(names[0])
        return partner_term(network, TIED, self.ends, self.partner_type, weights, names, alike)


class TransitiveTies(_ClosedTies, partner_type="OTP"):
    """The number of ties i → j for which some k has i → k → j."""


class CyclicalTies(_ClosedTies, partner_type="ITP"):
    """The number of ties i → j for which some k has j → k → i."""
