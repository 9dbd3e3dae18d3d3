"""What is known of each network as a whole, for the linear models of `N`."""

import numbers
from collections.abc import Hashable, Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np

if TYPE_CHECKING:
    from ergm.network.network import Network


@attrs.frozen
class NetworkVariables:
    """A table with a row for each network, in which None marks a value that one lacks.

    Attributes
    ----------
    own
        The rows of the networks in hand. The others settle how levels are coded.
    fitted
        How many of the first rows belong to the data of a fit that was carried to other networks.
    """

    # The networks of one union share its table, and so whatever is computed from all its rows.
    columns: Mapping[str, Sequence[Any]] = attrs.field(eq=id)
    own: range = attrs.field(eq=False)
    fitted: int = 0

    @classmethod
    def of(cls, networks: Sequence[Network], keys: Sequence[Hashable] = ()) -> Self:
        """Graph attributes, node attributes that are constant in each network, and the size."""
        columns: dict[Any, list[Any]] = {}
        for name in networks[0].attributes:
            found = (set(map(plain, each.attributes.get(name, ()))) - {None} for each in networks)
            if len(values := list(takewhile(lambda own: len(own) < 2, found))) == len(networks):
                columns[name] = [next(iter(own), None) for own in values]
        for name in dict.fromkeys(name for each in networks for name in each.graph_attributes):
            column = [plain(each.graph_attributes.get(name)) for each in networks]
            if any(value is not None for value in column):
                columns[name] = column
        names = keys or [x.graph_attributes.get("name") or k for k, x in enumerate(networks, 1)]
        columns = {"n": [each.actor_count for each in networks]} | columns
        columns[".NetworkID"] = list(range(1, len(networks) + 1))
        columns[".NetworkName"] = list(map(str, names))
        return cls({k: x for k, x in columns.items() if isinstance(k, str)}, range(len(networks)))

    def after(self, fitted: NetworkVariables) -> Self:
        """These rows below those of a fit."""
        count = fitted.fitted or len(fitted.own)
        columns = {
            name: [*column[:count], *self.columns.get(name, [None] * len(self.own))]
            for name, column in fitted.columns.items()
        }
        return type(self)(columns, range(count, count + len(self.own)), count)


def plain(value: Any) -> Any:
    """A text, number or truth value as Python's own; None for anything else."""
    if isinstance(value, str | numbers.Real | np.bool_) and value == value:
        return value.item() if isinstance(value, np.generic) else value
    return None
