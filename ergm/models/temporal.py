"""The model of the next wave of a network."""

from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.models.general import GeneralModel
from ergm.models.specification import Specification
from ergm.network.convert import as_network
from ergm.network.network import Network
from ergm.network.past import Past


class TemporalModel(GeneralModel):
    """An ERGM of the wave after a graph. `ergm.sample` draws that wave, and `ergm.evolve` many.

    Parameters
    ----------
    network
        The network now: a graph, a number of nodes without ties, or a `NetSeries` to go on from.
    statistics
        A formula with `Form`, `Persist`, `Diss`, `Cross` or `Change`. Other terms count as `Cross`.
    coefficients, constraints
        As for `GeneralModel`.
    ages
        The edge attribute that says for how many steps each tie has lasted. By default that is 1.

    Examples
    --------
    >>> import ergm, networkx as nx
    >>> model = ergm.TemporalModel(nx.path_graph(3), "Form(~edges) + Persist(~edges)", [-5, 2])
    >>> round(model.edge_probability(nx.empty_graph(3), 0, 1), 2)
    0.88
    """

    def __init__(
        self,
        network: Any,
        statistics: Any,
        coefficients: Any,
        constraints: Any = None,
        *,
        ages: str | None = None,
    ) -> None:
        specification = Specification(wave_after(network, ages), statistics, constraints)
        self._start(specification, _as_named_in(specification, coefficients))


def wave_after(graph: Any, ages: str | None = None) -> Network:
    """The network whose past is this graph, or the last wave of this series."""
    if (network := as_network(graph)).past is not None:
        if ages is not None:
            raise InputError("ages belongs to one graph, and not to a series. Leave it out.")
        return network.past.following or network
    if network.is_valued:
        raise InputError("Networks over time have binary ties. Leave out response and reference.")
    if network.layers:
        raise InputError("Networks over time have one relation. Follow each layer by itself.")
    if len(network.missing):
        raise InputError(
            f"The next wave depends on the dyads {listing(network.labelled(network.missing[:6]))}, "
            "which are unobserved. Fill them in."
        )
    return attrs.evolve(network, past=Past(network.edges, ages=_ages(graph, network, ages)))


def _ages(graph: Any, network: Network, name: str | None) -> np.ndarray | None:
    if name is None:
        return None
    valued = as_network(graph, response=name)
    ages = valued.values_of(network.edges)
    if len(valued.edges) < len(network.edges) or (ages < 1).any() or (ages % 1).any():
        raise InputError(f"The ages in {name!r} must be whole numbers. A new tie has age 1.")
    return ages


def _as_named_in(specification: Specification, given: Any) -> Any:
    """Coefficients by name. A series has Form(1)~edges where one graph has Form~edges."""
    if not hasattr(given, "items"):
        return given
    names = {name.replace("(1)~", "~", 1): name for name in specification.names}
    return {names.get(str(key).replace("(1)~", "~", 1), key): x for key, x in given.items()}


def model_at(specification: Specification, values: np.ndarray) -> GeneralModel:
    """The member of a family that has these coefficients, as the class that suits its network."""
    past = specification.network.past
    is_next_wave = past is not None and not past.is_observed
    return (TemporalModel if is_next_wave else GeneralModel).of(specification, values)
