"""Two-stars and shared partners whose ties lie in different layers."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.graph import IN, OUT, Graph
from ergm.network.layering import Layout
from ergm.network.network import Network
from ergm.runtime.compiling import Floats, Ints, Longs, helper, subroutine
from ergm.runtime.compiling.machine import wide
from ergm.statistics import partners
from ergm.statistics.arguments import among, flag
from ergm.statistics.base import Change, Statistic, Term, term_name
from ergm.statistics.layer_logic import Logic, as_layer_logic, layers_view, logical_layers
from ergm.statistics.layers import two_layers
from ergm.statistics.partner_sums import ALL, SIDES
from ergm.statistics.variants import Ends
from ergm.statistics.weights import Weights, add_step, add_value

# For each type of two-star: the sides of its centre in the two layers, and its sign in a name.
_STARS = {"out": (OUT, OUT, "<>"), "in": (IN, IN, "><"), "path": (IN, OUT, ">>")}


def _on_layers(
    logics: Sequence[Logic], network: Network, make: Callable[[Network, list[int]], Term]
) -> Term:
    """The term that `make` gives a network with these layers, at the numbers that it is told."""
    numbers = [logic.observed for logic in logics if logic.observed is not None]
    if len(numbers) == len(logics) and not network.is_mixed:
        return make(network, numbers)
    view = layers_view(distinct := list(dict.fromkeys(logics)), network)
    inner = make(view.nodes, list(map(distinct.index, logics)))
    return attrs.evolve(view.term(inner), names=inner.names)


class _TwoStarChange(Change):
    """Pairs of a tie in the `first` layer and one in the `second`, on given sides of one node."""

    layers: Ints
    strides: Ints
    first: int
    second: int
    first_side: int
    second_side: int
    distinct: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        own = wide(self.layers[i])
        for role in range(2):
            if own != (self.second if role else self.first):
                continue
            side = self.second_side if role else self.first_side
            far_side = self.first_side if role else self.second_side
            shift = ((self.first if role else self.second) - own) * self.strides[i]
            for end in range(2 - graph.directed):
                center, leaf = (i + shift, j + shift) if side == end else (j + shift, i + shift)
                out[0] += graph.degree(center, far_side)
                if self.distinct:
                    out[0] -= _is_tied(graph, center, leaf, far_side)
                elif role and not shift and side == far_side:
                    out[0] += 1.0  # The tie pairs with itself.


@attrs.frozen
class TwoStarL(Statistic, called="twostarL", reads_layers=True, sums_networks=True):
    """The number of pairs of ties that share a node, with one tie in each of two layers.

    Parameters
    ----------
    Ls
        The two layers, as in ``c(~advice, ~friend)``.
    type
        In a directed network: "out" if the node sends both ties, "in" if it receives both, and
        "path" if it receives the first and sends the second.
    distinct
        Whether the other ends must be two different nodes.
    """

    Ls: Any = attrs.field(converter=as_layer_logic)
    type: str = attrs.field(default="any", validator=among("any", *_STARS))
    distinct: bool = attrs.field(default=True, validator=flag)

    def bind(self, network: Network) -> Term:
        logics = two_layers(self.Ls, network, "twostarL")

        def make(nodes: Network, numbers: list[int]) -> Term:
            if nodes.directed and self.type == "any":
                raise InputError(
                    "On directed layers, twostarL needs a type: 'out', 'in' or 'path'."
                )
            first_side, second_side, sign = (
                _STARS[self.type] if nodes.directed else (OUT, OUT, "--")
            )
            change = _TwoStarChange(
                **Layout(nodes).fields,
                first=numbers[0],
                second=numbers[1],
                first_side=first_side,
                second_side=second_side,
                distinct=self.distinct,
            )
            name = f"twostarL({logics[0].text}{sign}{logics[1].text}{',distinct' * self.distinct})"
            return Term([name], change)

        return _on_layers(logics, network, make)


class _PartnerChange(Change):
    """As `PairPartnerChange`, for a pair that is tied in the layer `tied`. A partner's ties to a
    and b lie in the layers `first` and `second`, or if `either_order`, the other way round."""

    weights: Weights
    a_side: int
    b_side: int
    base: int
    if_tied: int
    legs: Longs
    leg_count: int
    layers: Ints
    strides: Ints
    tied: int
    first: int
    second: int
    either_order: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        own, stride = wide(self.layers[i]), wide(self.strides[i])
        # Nodes go by their numbers in the first layer, and layers by their shifts from it.
        i, j, own = i - own * stride, j - own * stride, own * stride
        tied, first, second = self.tied * stride, self.first * stride, self.second * stride
        if self.if_tied and own == tied:
            count = _partners(self, graph, i, j, first, second)
            add_value(self.weights, count, float(self.if_tied), out)
        if own != first and own != second:
            return
        other = first + second - own
        for leg in range(self.leg_count):
            from_b = self.legs[leg] >> 1
            if own != (second if from_b else first) and not self.either_order:
                continue
            near, partner = (j, i) if self.legs[leg] & 1 else (i, j)
            side, far_side = (self.b_side, self.a_side) if from_b else (self.a_side, self.b_side)
            is_doubled = self.either_order and _is_tied(graph, near + other, partner + other, side)
            for node in graph.neighbors(partner + other, 1 - far_side):
                far = wide(node) - other
                if far == near or (
                    is_doubled and _is_tied(graph, far + own, partner + own, far_side)
                ):
                    continue
                a, b = (far, near) if from_b else (near, far)
                scale = self.base
                if self.if_tied:
                    scale += self.if_tied * graph.has_edge(a + tied, b + tied)
                if scale:
                    count = _partners(self, graph, a, b, first, second)
                    add_step(self.weights, count, float(scale), out)


@helper
def _is_tied(graph: Graph, node: int, other: int, side: int) -> bool:
    return graph.has_edge(node, other) if side == OUT else graph.has_edge(other, node)


@subroutine
def _partners(sums: _PartnerChange, graph: Graph, a: int, b: int, first: int, second: int) -> int:
    if first == second:
        return graph.shared(a + first, b + first, sums.a_side, sums.b_side)
    count = 0
    for node in graph.neighbors(a + first, sums.a_side):
        count += _is_tied(graph, b + second, wide(node) - first + second, sums.b_side)
    if sums.either_order:
        for node in graph.neighbors(a + second, sums.a_side):
            k = wide(node) - second
            if _is_tied(graph, b + first, k + first, sums.b_side):
                count += not (
                    _is_tied(graph, a + first, k + first, sums.a_side)
                    and _is_tied(graph, b + second, k + second, sums.b_side)
                )
    return count


class _AcrossLayers(partners.Partners, reads_layers=True, sums_networks=True):
    """Turns a term of shared partners into one between layers."""

    def layers_in(self: Any, network: Network) -> list[Logic]:
        """Those of the pair's own tie, and of the first and second tie to a partner."""
        name, base = term_name(type(self)), getattr(self, "L_base", None)
        if base is self.Ls_path is None:
            raise InputError(f"{name} needs its layers, as in Ls.path=c(~a, ~b).")
        path = two_layers(base if self.Ls_path is None else self.Ls_path, network, name)
        tied, *others = [path[0]] if base is None else logical_layers(base, network, name)
        if others:
            raise InputError(f"L.base of {name} is one layer. Use a term for each.")
        return [tied, *path]

    def prefix(self, network: Network) -> str:
        tied, *path = (logic.text for logic in self.layers_in(network))
        in_order = str(getattr(self, "L_in_order", "")).upper()
        base = "" if self.pairs is ALL else tied
        return f"L(pth=({','.join(dict.fromkeys(path))}),bse={base},inord={in_order})~"

    def is_directed(self, network: Network) -> bool:
        return any(logic.is_directed(network) for logic in self.layers_in(network))

    def largest_count(self, network: Network) -> int:
        return max(network.blocks) - 2

    def weighted(self, network: Network, weights: Weights, names: Sequence[str]) -> Term:
        tied, *path = self.layers_in(network)
        kind = self.partner_type if self.is_directed(network) else "OTP"
        if kind == "RTP":
            path = [Logic.at_least(2, [logic, logic.transposed]) for logic in path]
        (a_side, b_side), ends = SIDES[kind], self.ends
        legs = [a_side] * ends.tails + [2 + b_side] * ends.heads

        def make(nodes: Network, numbers: list[int]) -> Term:
            in_order = getattr(self, "L_in_order", False) and nodes.directed
            # The path of an ITP partner starts at b.
            first, second = numbers[:0:-1] if kind == "ITP" else numbers[1:]
            change = _PartnerChange(
                **Layout(nodes).fields,
                weights=weights,
                a_side=a_side,
                b_side=b_side,
                base=self.pairs.base,
                if_tied=self.pairs.if_tied,
                legs=legs,
                leg_count=len(legs),
                tied=numbers[0],
                first=first,
                second=second,
                either_order=first != second and not in_order,
            )
            empty = self.pairs.base * _pair_count(nodes, ends) * weights.at_zero()
            return Term(names, change, empty, triadic=self.pairs is not ALL and nodes.modes is None)

        return _on_layers([path[0] if self.pairs is ALL else tied, *path], network, make)


def _pair_count(network: Network, ends: Ends) -> float:
    """The pairs of nodes at these ends that lie in one network."""
    sizes = np.bincount(network.block_of[ends.nodes(network)])
    return float(sizes @ (sizes - 1)) / (1 if network.directed else 2) / len(network.layers)


# These have no slots, so that they can be joined with the classes of the plain terms.
@attrs.frozen(slots=False)
class _InMode(_AcrossLayers):
    """Shared partners within one mode.

    Parameters
    ----------
    Ls_path
        The layers of a partner's two ties, as in ``c(~a, ~b)``. Either order counts.
    """

    Ls_path: Any = attrs.field(default=None, converter=as_layer_logic)


@attrs.frozen(slots=False)
class _OnPairs(_AcrossLayers):
    """Shared partners of all pairs.

    Parameters
    ----------
    Ls_path
        The layers of a partner's two ties, as in ``c(~a, ~b)``.
    L_in_order
        Whether directed ties must lie in them in that order, starting from the sender's.
    """

    Ls_path: Any = attrs.field(default=None, converter=as_layer_logic)
    L_in_order: bool = attrs.field(default=False, validator=flag)


@attrs.frozen(slots=False)
class _OnEdges(_AcrossLayers):
    """Shared partners of the pairs that are tied in one layer, or are not.

    Parameters
    ----------
    L_base
        The layer of the pair's own tie. By default, the first of `Ls_path`.
    Ls_path
        The layers of a partner's two ties, as in ``c(~a, ~b)``. By default, `L_base` twice.
    L_in_order
        Whether directed ties must lie in them in that order, starting from the sender's.
    """

    L_base: Any = attrs.field(default=None, converter=as_layer_logic)
    Ls_path: Any = attrs.field(default=None, converter=as_layer_logic)
    L_in_order: bool = attrs.field(default=False, validator=flag)


@attrs.frozen
class ESPL(_OnEdges, partners.ESP, called="espL"):  # type: ignore[misc]
    """`esp` between layers. It takes that term's arguments first."""


@attrs.frozen
class NSPL(_OnEdges, partners.NSP, called="nspL"):  # type: ignore[misc]
    """`nsp` between layers. It takes that term's arguments first."""


@attrs.frozen
class DSPL(_OnPairs, partners.DSP, called="dspL"):  # type: ignore[misc]
    """`dsp` between layers. It takes that term's arguments first."""


@attrs.frozen
class GWESPL(_OnEdges, partners.GWESP, called="gwespL"):
    """`gwesp` between layers. It takes that term's arguments first."""


@attrs.frozen
class GWNSPL(_OnEdges, partners.GWNSP, called="gwnspL"):
    """`gwnsp` between layers. It takes that term's arguments first."""


@attrs.frozen
class GWDSPL(_OnPairs, partners.GWDSP, called="gwdspL"):
    """`gwdsp` between layers. It takes that term's arguments first."""


@attrs.frozen
class B1DSPL(_InMode, partners.B1DSP, called="b1dspL"):  # type: ignore[misc]
    """`b1dsp` between layers. It takes that term's arguments first."""


@attrs.frozen
class B2DSPL(_InMode, partners.B2DSP, called="b2dspL"):  # type: ignore[misc]
    """`b2dsp` between layers. It takes that term's arguments first."""


@attrs.frozen
class GWB1DSPL(_InMode, partners.GWB1DSP, called="gwb1dspL"):
    """`gwb1dsp` between layers. It takes that term's arguments first."""


@attrs.frozen
class GWB2DSPL(_InMode, partners.GWB2DSP, called="gwb2dspL"):
    """`gwb2dsp` between layers. It takes that term's arguments first."""
