"""Constraints that fix dyads by the attributes of their ends, or as formulas list them."""

import numbers
from typing import Any, ClassVar

import attrs
import numpy as np

from ergm.errors import InputError, listing, one_of
from ergm.network.attributes import categorical, one_number
from ergm.network.columns import as_attribute
from ergm.network.constraints import Constraint, as_pairs
from ergm.network.dyad_values import dyads_in, graph_attribute
from ergm.network.joining import is_of_pairs
from ergm.network.mixing import mixing
from ergm.network.network import Network
from ergm.network.space import SampleSpace


@attrs.frozen
class BlockDiagonal(Constraint):
    """``blockdiag``: only nodes with the same value of an attribute can be tied.

    With ``noncontig="split"``, each run of such nodes in the network's order is a block.
    """

    called: ClassVar[str] = "blockdiag"

    attr: Any = attrs.field(converter=as_attribute)
    noncontig: str = "merge"

    def restrict(self, space: SampleSpace) -> SampleSpace:
        network, codes = space.network, categorical(space.network, self.attr).codes
        if one_of(self.noncontig, "noncontig", ["merge", "split"]) == "split":
            if network.modes is not None:
                raise InputError(
                    "The blocks of a two-mode network go by value. Leave out noncontig."
                )
            codes = np.cumsum(np.diff(codes, prepend=codes[0]) != 0)
        if len(across := network.edges[np.ptp(codes[network.edges], axis=1) > 0]):
            raise InputError(
                f"The ties {listing(network.labelled(across[:6]))} join different blocks. Remove "
                "them; or to hold them fixed, use Dyads(vary=~nodematch(...))."
            )
        return space.closing(codes, ~np.eye(codes.max() + 1, dtype=bool))


@attrs.frozen
class Egocentric(Constraint):
    """``egocentric``: the dyads of the nodes for which an attribute is true are fixed.

    `direction` is "both", or for directed networks "out" or "in".
    """

    called: ClassVar[str] = "egocentric"

    attr: Any = attrs.field(converter=as_attribute)
    direction: str = "both"

    def restrict(self, space: SampleSpace) -> SampleSpace:
        ways = ["both", "out", "in"] if space.network.directed else ["both"]
        direction = one_of(self.direction, f"On a {space.network.kind} network, direction", ways)
        name, marks = one_number(space.network, self.attr)
        if not np.isin(marks, (0, 1)).all():
            raise InputError(f"egocentric needs {name!r} to be TRUE or FALSE for each node.")
        closed = np.logical_or.outer([False, direction != "in"], [False, direction != "out"])
        return space.closing(marks.astype(int), closed)


@attrs.frozen
class Blocks(Constraint):
    """``blocks``: dyads in the cells of the mixing matrix that `levels2` selects are fixed.

    The arguments are those of `nodemix`.
    """

    called: ClassVar[str] = "blocks"

    attr: Any
    levels: Any = None
    levels2: Any = False
    b1levels: Any = None
    b2levels: Any = None

    def restrict(self, space: SampleSpace) -> SampleSpace:
        if self.levels2 is False:
            return space
        table = mixing(space.network, **attrs.asdict(self, recurse=False))
        return space.closing(table.codes, table.cells >= 0)


@attrs.frozen
class FixedAs(Constraint):
    """``fixedas``: fix some dyads. Those that are `present` or `absent` are checked to be so.

    Each is a matrix of two columns, with positions from 1 or with labels as text; or a graph; or
    the name of a graph attribute that holds a graph, an adjacency matrix or pairs of labels.
    """

    called: ClassVar[str] = "fixedas"

    fixed_dyads: Any = None
    present: Any = None
    absent: Any = None

    def restrict(self, space: SampleSpace) -> SampleSpace:
        network = space.network
        for name, given in attrs.asdict(self, recurse=False).items():
            dyads = _listed(network, given)
            wrong = dyads[network.among(dyads, network.edges) == (name == "absent")]
            if name != "fixed_dyads" and len(wrong):
                raise InputError(
                    f"The dyads {listing(network.labelled(wrong[:6]))} are to stay {name}, but are "
                    "not so in the network. Correct the one or the other."
                )
            space = space.fixing(dyads)
        return space


@attrs.frozen
class FixedAllBut(Constraint):
    """``fixallbut``: only these dyads may change. They are given as for `FixedAs`."""

    called: ClassVar[str] = "fixallbut"

    free_dyads: Any

    def restrict(self, space: SampleSpace) -> SampleSpace:
        return space.freeing_only(_listed(space.network, self.free_dyads))


def _listed(network: Network, given: Any) -> np.ndarray:
    if isinstance(given, str):
        stored = graph_attribute(network, given)
        return dyads_in(network, stored) if is_of_pairs(stored) else network.dyads(as_pairs(stored))
    if given is None or hasattr(given, "adj"):
        return network.dyads(as_pairs(() if given is None else given))
    pairs = as_pairs(given)
    if all(isinstance(end, numbers.Real) for pair in pairs for end in pair):
        if not np.isin(pairs, np.arange(1, network.n + 1)).all():
            raise InputError(f"Numbers give nodes by their positions, from 1 to {network.n}.")
        pairs = tuple([network.labels[int(end) - 1] for end in pair] for pair in pairs)
    return network.dyads(pairs)
