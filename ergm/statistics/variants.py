"""The in, out and mode variants of a family, as parameters."""

import inspect
from typing import ClassVar

import attrs
import numpy as np

from ergm.network.graph import IN, OUT
from ergm.network.network import Kind, Network
from ergm.statistics.base import ANY_KIND, Statistic

WITHOUT_DIRECTION: tuple[Kind, ...] = ("undirected", "two-mode")


@attrs.frozen
class Ends:
    """Which ends of each edge a statistic looks at. Two-mode edges run from first mode to second.

    Attributes
    ----------
    prefix
        What statnet puts in the variant's names.
    mode
        The mode that these ends lie in, if only one.
    """

    prefix: str
    kinds: tuple[Kind, ...]
    tails: bool
    heads: bool
    mode: int | None = None

    def sides(self) -> dict[str, int]:
        """The bounds of a loop over these ends, in which `OUT` is the tail and `IN` the head."""
        return {"first_side": OUT if self.tails else IN, "last_side": IN if self.heads else OUT}

    def nodes(self, network: Network) -> np.ndarray:
        """The numbers of the nodes that can be at these ends."""
        if self.mode is None:
            return np.arange(network.n)
        return np.flatnonzero(network.modes == self.mode)


BOTH = Ends("", ANY_KIND, tails=True, heads=True)
UNDIRECTED = Ends("", WITHOUT_DIRECTION, tails=True, heads=True)
SENDERS = Ends("o", ("directed",), tails=True, heads=False)
RECEIVERS = Ends("i", ("directed",), tails=False, heads=True)
FIRST_MODE = Ends("b1", ("two-mode",), tails=True, heads=False, mode=0)
SECOND_MODE = Ends("b2", ("two-mode",), tails=False, heads=True, mode=1)


class Variant(Statistic):
    """Base of families whose members differ only in class attributes.

    A member takes its kinds of network from `ends`, and its documented parameters from
    the family.
    """

    ends: ClassVar[Ends] = BOTH

    def __init_subclass__(cls) -> None:
        if "ends" in vars(cls):
            cls.kinds = cls.ends.kinds
        heading = "\n\nParameters\n"
        own, family = (inspect.cleandoc(c.__doc__ or "") for c in cls.__mro__[:2])
        if heading in family and heading not in own:
            cls.__doc__ = own + heading + family.partition(heading)[2]
