"""Networks and models as records of the saved format."""

from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.io.saving.encoding import Decoder, Encoder
from ergm.models.base import ERGM
from ergm.models.general import GeneralModel
from ergm.models.specification import Specification
from ergm.models.temporal import TemporalModel, model_at
from ergm.models.two_star.model import TwoStarModel
from ergm.network.network import MAX_NODES, Layer, Network
from ergm.network.past import Past
from ergm.network.variables import NetworkVariables
from ergm.reporting.tables import distinct
from ergm.runtime import memory
from ergm.statistics.response import as_reference

Record = dict[str, Any]

_BYTES_PER_NODE = 100


def require(holds: Any, what: str) -> None:
    """Report damage unless the condition holds."""
    if not holds:
        raise ValueError(f"it has wrong {what}")


def read_array(
    decoder: Decoder,
    record: Record,
    key: str,
    dtype: Any,
    *shape: int | None,
    optional: bool = False,
) -> Any:
    """An array of a record, checked for its type and shape. None stands for any length."""
    array = decoder.decode(record[key])
    if array is None and optional:
        return None
    require(isinstance(array, np.ndarray) and array.ndim == len(shape), key)
    require(all(wanted in (None, found) for wanted, found in zip(shape, array.shape)), key)
    require(array.dtype.kind == np.dtype(dtype).kind, key)
    return np.ascontiguousarray(array, dtype)


def are_dyads(network: Network, rows: np.ndarray) -> bool:
    """Whether rows are oriented dyads of the network. Compiled code takes that on trust."""
    if not ((rows >= 0) & (rows < network.n)).all():
        return False
    tails, heads = (rows if network.modes is None else network.modes[rows]).T
    return bool((tails != heads if network.directed else tails < heads).all())


def are_values(network: Network, values: np.ndarray) -> bool:
    """Whether ties of the network can have these values."""
    return network.reference is not None and bool(
        (network.reference.holds(values) & (values != 0)).all()
    )


def write_network(encoder: Encoder, network: Network) -> Record:
    """The record of a network."""

    def named(values: Any, what: str) -> list[Any]:
        return [encoder.part([name, value], f"the {what} {name!r}") for name, value in values]

    labels = network.labels if isinstance(network.labels, range) else list(network.labels)
    columns = ((name, list(column)) for name, column in network.attributes.items())
    record = {
        "labels": encoder.part(labels, "the node labels"),
        "directed": bool(network.directed),
        "modes": encoder.encode(network.modes),
        "edges": encoder.encode(network.edges),
        "missing": encoder.encode(network.missing),
        "node_attributes": named(columns, "node attribute"),
        "graph_attributes": named(network.graph_attributes.items(), "graph attribute"),
        "weighted": bool(network.weighted),
    }
    if network.is_valued:
        encoder.version, reference = 3, str(network.reference)
        values = encoder.encode(network.values)
        record |= {"response": network.response, "values": values, "reference": reference}
    if network.past or network.levels:
        record["levels"] = named(
            ((name, list(x)) for name, x in network.levels.items()), "attribute"
        )
        record["past"] = network.past and _write_past(encoder, network.past)
        record["sizes"], encoder.version = list(map(int, network.sizes)), 4
    if network.variables:
        own, fitted = network.variables.own, network.variables.fitted
        record["variables"] = encoder.encode([dict(network.variables.columns), own, fitted])
    if network.layers:
        record["layers"] = [[layer.name, bool(layer.directed)] for layer in network.layers]
        record["layer_sizes"], encoder.version = list(map(int, network.sizes)), 5
        record["notes"] = list(network.notes)
    return record


def _with_parts(decoder: Decoder, record: Record, network: Network) -> Network:
    """The network with its layers, and with what `N` knows of the networks that it joins."""
    if "variables" in record:
        table = NetworkVariables(*decoder.decode(record["variables"]))
        require(isinstance(table.own, range) and table.own.step == 1, "variables")
        require({len(each) for each in table.columns.values()} == {table.own.stop}, "variables")
        network = attrs.evolve(network, variables=table)
    if "layers" in record:
        layers = tuple(Layer(str(name), bool(directed)) for name, directed in record["layers"])
        sizes, notes = tuple(map(int, record["layer_sizes"])), tuple(map(str, record["notes"]))
        network = attrs.evolve(network, layers=layers, sizes=sizes, notes=notes)
        require(min(network.blocks) > 0 and sum(network.blocks) == network.n, "layers")
        require(any(layer.directed for layer in layers) == network.directed, "layers")
        ends = network.block_of[np.concatenate([network.edges, network.missing])]
        require(not np.diff(ends).any(), "edges")
    return network


def _write_past(encoder: Encoder, past: Past) -> Record:
    fields = attrs.asdict(past, recurse=False) | {
        "variables": dict(past.variables),
        "following": None,
    }
    record = {name: encoder.encode(value) for name, value in fields.items()}
    return record | {"following": past.following and write_network(encoder, past.following)}


def _with_past(decoder: Decoder, record: Record, network: Network) -> Network:
    sizes, past = tuple(map(int, record["sizes"])), record["past"]
    require(not sizes or (min(sizes) > 0 and sum(sizes) == network.n), "sizes of the waves")
    if past is not None:
        edges, unknown = (
            read_array(decoder, past, x, np.int32, None, 2) for x in ("edges", "unknown")
        )
        require(are_dyads(network, edges) and are_dyads(network, unknown), "earlier ties")
        require(np.diff(np.sort(network.keys(edges))).all(), "earlier ties")
        variables = decoder.decode(past["variables"])
        require(min(map(len, variables.values())) >= max(len(sizes), 1), "times")
        past = Past(
            edges,
            unknown,
            variables,
            int(past["fitted"]),
            bool(past["same_nodes"]),
            past["following"] and read_network_record(decoder, past["following"]),
            read_array(decoder, past, "ages", float, len(edges), optional=True),
            tuple(map(str, decoder.decode(past["notes"]))),
        )
        is_start = past.is_observed or np.array_equal(edges, network.edges)
        require(is_start and past.is_observed == bool(sizes), "earlier ties")
    return attrs.evolve(
        network, past=past, sizes=sizes, levels=dict(decoder.decode(record["levels"]))
    )


def read_network_record(decoder: Decoder, record: Record) -> Network:
    """The network of a record."""
    labels = decoder.decode(record["labels"])
    require(isinstance(labels, list | range) and 0 < len(labels) <= MAX_NODES, "labels")
    require(isinstance(labels, range) or len(set(labels)) == len(labels), "labels")
    n = len(labels)
    memory.require(n * _BYTES_PER_NODE, f"A network of {n:,} nodes", "Use a larger machine.")
    network = Network(
        labels,
        directed=bool(record["directed"]),
        modes=read_array(decoder, record, "modes", np.int8, n, optional=True),
        edges=read_array(decoder, record, "edges", np.int32, None, 2),
        missing=read_array(decoder, record, "missing", np.int32, None, 2),
        attributes=dict(decoder.decode(record["node_attributes"])),
        graph_attributes=dict(decoder.decode(record["graph_attributes"])),
        weighted=bool(record["weighted"]),
        was_saved=True,
    )
    if network.modes is not None:
        require(np.isin(network.modes, (0, 1)).all() and not network.directed, "modes")
    require(all(len(column) == n for column in network.attributes.values()), "node attributes")
    dyads = np.concatenate([network.edges, network.missing])
    require(are_dyads(network, dyads), "edges")
    require(np.diff(np.sort(network.keys(dyads))).all(), "edges")
    network = _with_past(decoder, record, network) if "past" in record else network
    network = _with_parts(decoder, record, network)
    if "values" not in record:
        return network
    values = read_array(decoder, record, "values", float, len(network.edges))
    reference, response = as_reference(record["reference"]), str(record["response"])
    network = attrs.evolve(network, response=response, values=values, reference=reference)
    require(are_values(network, values), "values")
    return network


def write_specification(encoder: Encoder, specification: Specification) -> Record:
    """The record of a network with its statistics and constraints."""
    encoder.network = specification.network
    return {
        "network": write_network(encoder, specification.network),
        "statistics": [
            encoder.part(statistic, f"the term {type(statistic).__name__}")
            for statistic in specification.statistics
        ],
        "constraints": encoder.part(list(specification.constraints), "a constraint"),
        "names": list(specification.names),
        "observed": encoder.encode(specification.terms.observed),
    }


def read_specification(decoder: Decoder, record: Record) -> Specification:
    """The specification of a record, checked against what its statistics gave when saved."""
    specification = Specification(
        read_network_record(decoder, record["network"]),
        decoder.decode(record["statistics"]),
        decoder.decode(record["constraints"]),
    )
    names, terms = distinct(record["names"]), specification.terms
    # Version 4 has no spaces within the predictors of lm.
    differing = sorted(
        {x.replace(" ", "") for x in names} ^ {x.replace(" ", "") for x in specification.names}
    )
    if not differing:
        observed = read_array(decoder, record, "observed", float, len(terms))
        same = np.isclose(terms.observed, observed, equal_nan=True)
        differing = [name for name, agrees in zip(terms.names, same) if not agrees]
    if differing:
        raise InputError(
            f"The statistics {listing(differing)} are not what they were when the model was "
            "saved. Supply the same statistics as then, in the model's order."
        )
    return specification


def write_model(encoder: Encoder, model: ERGM) -> Record:
    """The record of a model."""
    if type(model) is TwoStarModel:
        network = write_network(encoder, model.network)
        thetas = {"theta1": model.theta1, "theta2": model.theta2}
        return {"kind": "two_star", "network": network, **thetas}
    if type(model) in (GeneralModel, TemporalModel):
        assert isinstance(model, GeneralModel)
        return {
            "kind": "general",
            "specification": write_specification(encoder, model.specification),
            "coefficients": encoder.encode(model.coefficients.to_numpy()),
        }
    raise InputError(
        f"Nothing was saved: a {type(model).__name__} cannot be stored. Sample from a "
        "GeneralModel with the same statistics, or export the draws with to_graphml."
    )


def read_model(decoder: Decoder, record: Record) -> ERGM:
    """The model of a record."""
    if record["kind"] == "two_star":
        network = read_network_record(decoder, record["network"])
        return TwoStarModel(network, record["theta1"], record["theta2"])
    require(record["kind"] == "general", "kind of model")
    specification = read_specification(decoder, record["specification"])
    count = len(specification.names)
    return model_at(specification, read_array(decoder, record, "coefficients", float, count))
