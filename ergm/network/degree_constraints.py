"""Constraints on the degrees and on the number of edges."""

from typing import Any, ClassVar

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.formulas.interpreter import Expression
from ergm.network.attributes import categorical
from ergm.network.columns import columns, is_missing
from ergm.network.compact import EdgeList
from ergm.network.constraints import Constraint
from ergm.network.degree_rules import GroupBounds, KeptDistributions
from ergm.network.graph import IN, OUT
from ergm.network.network import Network
from ergm.network.space import SampleSpace


@attrs.frozen
class BoundedDegrees(Constraint):
    """``bd``: bounds on degrees, as one number, one for each node, or a mapping by label.

    On an undirected network, the bounds of either side apply to the degree. NaN is no bound.

    With `attribs` they bound a node's partners in each of some groups, and are matrices with a row
    for each node and a column for each group. `attribs` is such a matrix of booleans, or an
    attribute whose levels are the groups.
    """

    called: ClassVar[str] = "bd"

    maxout: Any = None
    maxin: Any = None
    minout: Any = None
    minin: Any = None
    attribs: Any = None

    def restrict(self, space: SampleSpace) -> SampleSpace:
        network = space.network
        members = None if self.attribs is None else _members(network, self.attribs)
        shape = (network.n,) if members is None else members.shape
        lower, upper = (
            np.array(
                [_bounds(getattr(self, name), name, network, shape, default) for name in names]
            )
            for names, default in [(("minout", "minin"), 0), (("maxout", "maxin"), network.n)]
        )
        if not network.directed:
            lower, upper = lower.max(axis=0, keepdims=True), upper.min(axis=0, keepdims=True)
        if members is not None:
            return space.bounding_groups(GroupBounds(members, lower, upper))
        for side in range(len(lower)):
            space = space.bounding(side, lower[side], upper[side])
        return space


def _members(network: Network, attribs: Any) -> np.ndarray:
    """For each node and group, whether it is a member."""
    if np.ndim(attribs) < 2:
        levels = categorical(network, attribs)
        return np.equal.outer(levels.codes, np.arange(len(levels.levels)))
    if len(members := np.asarray(attribs)) != network.n or not np.isin(members, (0, 1)).all():
        raise InputError(
            f"attribs must have {network.n} rows of TRUE and FALSE, one for each node."
        )
    return members.astype(bool)


@attrs.frozen
class FixedEdgeCount(Constraint):
    """``edges``: every graph has the observed number of edges."""

    called: ClassVar[str] = "edges"

    def restrict(self, space: SampleSpace) -> SampleSpace:
        return attrs.evolve(space, keeps_edge_count=True)


@attrs.frozen
class FixedDegrees(Constraint):
    """``degrees``, ``odegrees``, ``idegrees``: every node keeps its observed degree.

    `side` is "both", or for directed networks "out" or "in", or for two-mode networks
    "b1" or "b2".
    """

    called: ClassVar[str] = "degrees"

    side: str = "both"

    def restrict(self, space: SampleSpace) -> SampleSpace:
        network = space.network
        kinds = {"out": "directed", "in": "directed", "b1": "two-mode", "b2": "two-mode"}
        if self.side != "both" and kinds.get(self.side) != network.kind:
            allowed = [side for side, kind in kinds.items() if kind == network.kind]
            raise InputError(
                f"{self.side!r} degrees cannot be fixed on this {network.kind} network. "
                f"Use the constraint `degrees`{f', or a side in {allowed}' if allowed else ''}."
            )
        kept = network.modes == int(self.side[1]) - 1 if self.side in ("b1", "b2") else True
        for side, degrees in enumerate(EdgeList(network, network.edges).degrees()):
            if self.side != ("in", "out")[side]:
                space = space.bounding(side, degrees * kept, np.where(kept, degrees, network.n))
        return attrs.evolve(space, keeps_edge_count=True)


@attrs.frozen
class FixedDegreeDistribution(Constraint):
    """``degreedist``, ``odegreedist``, ``idegreedist``: the degrees are the observed ones, but
    nodes may exchange them. Each mode keeps its own.

    `side` is "both", or for directed networks "out" or "in".
    """

    called: ClassVar[str] = "degreedist"

    side: str = "both"

    def restrict(self, space: SampleSpace) -> SampleSpace:
        choices = {"both": {OUT, IN}, "out": {OUT}, "in": {IN}}
        choices = choices if space.network.directed else {"both": {OUT}}
        if self.side not in choices:
            raise InputError(
                f"This {space.network.kind} network has no {self.side!r} degrees. Use `degreedist`."
            )
        sides = choices[self.side].union(space.distributions.sides if space.distributions else ())
        kept = KeptDistributions(tuple(sorted(sides)))
        return attrs.evolve(space, distributions=kept, keeps_edge_count=True)


def _bounds(
    given: Any, name: str, network: Network, shape: tuple[int, ...], default: int
) -> np.ndarray:
    """A bound for each node, or for each node and group."""
    bounds = np.full(shape, np.nan)
    try:
        if isinstance(given, str | Expression):
            found = [each.values for each in columns(network, given)]
            found = [[np.nan if is_missing(x) else x for x in values] for values in found]
            bounds[:] = np.transpose(found) if len(shape) > 1 else np.ravel(found)
        elif hasattr(given, "items"):
            for label, bound in given.T.items() if np.ndim(given) == 2 else given.items():
                bounds[network.number(label)] = np.array(bound, float)
        else:
            bounds[:] = np.array(given, float)
        bounds[np.isnan(bounds)] = default
        valid = bool(((bounds >= 0) & (bounds == np.floor(bounds))).all())
    except InputError:
        raise
    except TypeError, ValueError:
        valid = False
    if not valid:
        raise InputError(
            f"{name} must be a whole number of at least 0, {' by '.join(map(str, shape))} of them, "
            "or a mapping from nodes to such numbers."
        )
    return np.minimum(bounds, network.n).astype(np.int32)
