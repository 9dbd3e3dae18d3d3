"""The arguments `response` and `reference`, which say that ties have values."""

from collections.abc import Sequence
from typing import Any, Self

import attrs

from ergm.errors import InputError, suggestion
from ergm.network.convert import as_network, as_networks, several
from ergm.network.joining import union
from ergm.network.network import Network
from ergm.network.references import REFERENCES, Reference
from ergm.network.responses import CHOICES, with_reference
from ergm.network.variables import NetworkVariables
from ergm.statistics.formula import parse


@attrs.frozen
class Response:
    """How to read a graph's ties. Without a `name`, they are binary."""

    name: str | None = None
    reference: Reference | None = None

    @classmethod
    def of(cls, name: Any, reference: Any) -> Self:
        """What the user's arguments say. A reference alone implies the response "weight"."""
        if not isinstance(name, str | None):
            raise InputError(f"response must name an edge attribute, not {name!r}.")
        reference = None if reference is None else as_reference(reference)
        if name is None and (reference is None or reference.name == "Bernoulli"):
            return cls()
        return cls("weight" if name is None else name, reference)

    @classmethod
    def like(cls, network: Network) -> Self:
        """That by which a network was read."""
        return cls(network.response, network.reference)

    def read(self, graph: Any, directed: bool | None = None) -> Network:
        """As `as_network`."""
        return with_reference(as_network(graph, directed, self.name), self.reference)

    def read_joined(self, graph: Any) -> Network:
        """One network, or the union of a list or dict of them."""
        if (named := several(graph)) is None:
            return self.read(graph)
        networks, keys = self.read_each(list(named.values())), list(named) if named is graph else []
        if len(networks) == 1:
            return attrs.evolve(networks[0], variables=NetworkVariables.of(networks, keys))
        if len(kinds := {network.kind for network in networks}) > 1:
            raise InputError(
                f"Networks that share a model must be of one kind, not {sorted(kinds)}."
            )
        if any(network.past for network in networks):
            raise InputError(
                "Several series cannot share a fit. Fit each, or join them wave by wave."
            )
        if len({network.layers for network in networks}) > 1:
            raise InputError(
                "Networks that share a model must have the same layers, in the same order and with "
                "the same directions."
            )
        return union(networks, keys)

    def read_each(self, graphs: Sequence[Any]) -> list[Network]:
        """As `as_networks`."""
        return [with_reference(each, self.reference) for each in as_networks(graphs, self.name)]


def as_reference(given: Any) -> Reference:
    """Read a reference such as "Binomial(3)"."""
    if isinstance(given, Reference):
        return given
    name = given.lstrip("~ ").partition("(")[0].strip() if isinstance(given, str) else None
    if name not in REFERENCES or len(found := parse(given, REFERENCES)) != 1:
        raise InputError(
            f"There is no reference {given!r}.{suggestion(name, REFERENCES)} Use {CHOICES}."
        )
    return found[0]
