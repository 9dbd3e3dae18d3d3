"""Constraints that hold in only some of the networks of a union, or in only some layers."""

from collections.abc import Hashable, Iterator
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing, suggestion
from ergm.network.constraints import Constraint
from ergm.network.degree_rules import GroupBounds
from ergm.network.joining import keys_of, separated
from ergm.network.layering import Layout
from ergm.network.network import Network
from ergm.network.space import SampleSpace
from ergm.spelling import key


@attrs.frozen
class ByPart(Constraint):
    """Constraints for some networks or layers, by their names. A dict of constraints gives one."""

    parts: tuple[tuple[Hashable, tuple[Constraint, ...]], ...]

    @property
    def description(self) -> str:
        shown = (
            f"{' + '.join(x.description for x in own)} in {name}" for name, own in self.parts[:5]
        )
        return ", ".join(shown) + ", ..." * (len(self.parts) > 5)

    def restrict(self, space: SampleSpace) -> SampleSpace:
        classes, closed = np.zeros(space.network.n, int), [np.zeros((1, 1), bool)]
        for name, start, part, constraints in self._placed(space.network):
            own = SampleSpace.whole(part)
            try:
                for constraint in constraints:
                    own = constraint.restrict(own)
                space = _with_limits(space, own, start)
            except InputError as error:
                raise InputError(f"In the constraints of {name!r}: {error}") from None
            if part.modes is not None or not own.open.all():
                classes[start : start + part.n] = own.classes + sum(map(len, closed))
                closed.append(~own.open)
        joint, start = np.zeros((sum(map(len, closed)),) * 2, bool), 0
        for block in closed:
            joint[start : start + len(block), start : start + len(block)] = block
            start += len(block)
        return space.closing(classes, joint)

    def _placed(self, network: Network) -> Iterator[tuple[Any, int, Network, Any]]:
        """Each constrained part, with its name, its first node and its constraints."""
        keys = keys_of(network) if network.sizes else []
        networks = {key(name): k for k, name in enumerate(keys)}
        layers = {layer.name: k for k, layer in enumerate(network.layers)}
        starts = np.cumsum([0, *network.sizes]).tolist()
        for name, constraints in self.parts:
            if key(name) in layers:
                for start, each in zip(starts, separated(network)):
                    part = Layout(each).layer(k := layers[str(key(name))])
                    yield name, start + k * part.n, part, constraints
            elif (number := networks.get(key(name))) is not None:
                yield name, starts[number], separated(network, [number])[0], constraints
            else:
                known = [*layers, *keys]
                raise InputError(
                    f"There is no network or layer {name!r} to constrain.{suggestion(name, known)} "
                    + (
                        f"There are {listing(known, 10)}."
                        if known
                        else "Give a formula, not a dict."
                    )
                )


def _with_limits(space: SampleSpace, own: SampleSpace, start: int) -> SampleSpace:
    """The space with the fixed dyads and degree bounds of a part, whose first node is `start`."""
    part, n = own.network, space.network.n
    if own.distributions or (own.keeps_edge_count and all(map(len, own.movable_ends))):
        raise InputError(
            "The number of edges and the distribution of degrees cannot be fixed in one of several "
            "networks or layers. Use the constraint `degrees`, or an edges term for each."
        )
    if own.only is not None:
        every = SampleSpace.whole(part).free_dyads()
        own = own.fixing(every[~np.isin(part.keys(every), own.only)])
    if len(own.fixed):
        space = space.fixing(part.from_keys(own.fixed) + start)

    def widened(values: np.ndarray, filling: Any, axis: int = 0) -> np.ndarray:
        margins = [(start, n - start - part.n) if k == axis else (0, 0) for k in range(values.ndim)]
        return np.pad(values, margins, constant_values=filling)

    if bounds := own.group_bounds:
        members = widened(bounds.members, False)
        lower, upper = widened(bounds.lower, 0, 1), widened(bounds.upper, n, 1)
        space = space.bounding_groups(GroupBounds(members, lower, upper))
    for side in range(1 + part.directed):
        if own.lower is not None:
            space = space.bounding(side, widened(own.lower[side], 0))
        if own.upper is not None:
            most = own.upper[side]
            space = space.bounding(side, 0, widened(np.where(most < part.n - 1, most, n), n))
    return space
