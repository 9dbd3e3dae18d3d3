"""Draws as records of the saved format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.io.saving.archive import write_archive
from ergm.io.saving.encoding import Decoder, Encoder, Unrepresentable
from ergm.io.saving.model_records import (
    Record,
    are_dyads,
    are_values,
    read_array,
    read_model,
    require,
    write_model,
)
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, DyadBits, EdgeList
from ergm.network.network import Network, no_edges
from ergm.runtime import memory
from ergm.samplers.auxiliary.gibbs import AuxiliaryGibbs
from ergm.samplers.base import Batch, Sampler, Starter
from ergm.samplers.enumeration import ExactEnumeration
from ergm.samplers.independent import Independent
from ergm.samplers.perfect import Perfect
from ergm.samplers.phases.tempering import Tempering
from ergm.samplers.toggling.glauber import Glauber
from ergm.samplers.toggling.metropolis import Metropolis
from ergm.samplers.toggling.proposals import Informed, Reciprocal, TieNoTie, Triadic

# As in `io.saving.catalogue`, these names and the classes' arguments are part of the format.
_SAMPLERS = AuxiliaryGibbs, ExactEnumeration, Glauber, Independent, Metropolis, Perfect, Tempering
_CLASSES: dict[str, Any] = {f"sampler/{kind.__name__}": kind for kind in _SAMPLERS}
_CLASSES |= {f"proposal/{k.__name__}": k for k in (Informed, Reciprocal, TieNoTie, Triadic)}

#: The fields of `Draws`: model, sampler, burn-in, thinning, chain lengths and batch.
Fields = tuple[ERGM, Sampler, int, int, tuple[int, ...], Batch]


@attrs.frozen(repr=False)
class SamplerDescription(Sampler):
    """Stands in for a sampler that made saved draws and cannot be rebuilt."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def objection(self, model: ERGM) -> str:
        return f"The file only describes {self.text}. Pass that sampler itself."

    def prepare(self, model: ERGM) -> Starter:
        raise InputError(self.objection(model))


def save_draws(path: Path, draws: Fields) -> None:
    """Write draws to one file."""
    (model, sampler, burn_in, thin, lengths, batch), encoder = draws, Encoder()
    edge_counts = np.rint(batch.edge_counts).astype(np.int64)
    record = {
        "model": write_model(encoder, model),
        "sampler": _write_sampler(attrs.evolve(encoder, classes=_CLASSES), sampler),
        "burn_in": int(burn_in),
        "thin": int(thin),
        "chain_lengths": list(map(int, lengths)),
        "statistics": encoder.encode(batch.statistics),
        "edge_counts": encoder.encode(edge_counts),
        "degrees": encoder.encode(None if batch.degrees is None else np.int32(batch.degrees)),
        "phi": encoder.encode(batch.phi),
        "graphs": batch.graphs and _write_graphs(encoder, batch.graphs, edge_counts),
    }
    write_archive(path, {"draws": record}, encoder.arrays, encoder.version)


def read_draws(decoder: Decoder, record: Record) -> Fields:
    """The draws of a record."""
    model, lengths = read_model(decoder, record["model"]), tuple(map(int, record["chain_lengths"]))
    require(min(lengths) >= 0, "chain lengths")
    count, n, sides = sum(lengths), model.n, 1 + model.network.directed
    edge_counts = read_array(decoder, record, "edge_counts", np.int64, count)
    phi = decoder.decode(record["phi"])
    require(phi is None or phi.shape == (count, n), "phi")
    graphs = record["graphs"]
    batch = Batch(
        statistics=read_array(decoder, record, "statistics", float, count, len(model.terms)),
        edge_counts=edge_counts.astype(float),
        degrees=read_array(decoder, record, "degrees", np.int32, count, sides, n, optional=True),
        graphs=graphs and _read_graphs(decoder, graphs, model.network, edge_counts),
        phi=phi,
    )
    sampler = _read_sampler(attrs.evolve(decoder, classes=_CLASSES), record["sampler"])
    return model, sampler, int(record["burn_in"]), int(record["thin"]), lengths, batch


def _write_sampler(encoder: Encoder, sampler: Sampler) -> Record:
    try:
        settings = encoder.encode(sampler)
    except Unrepresentable:
        settings = None
    return {"description": repr(sampler), "settings": settings}


def _read_sampler(decoder: Decoder, record: Record) -> Sampler:
    try:
        sampler = decoder.decode(record["settings"])
    except InputError, TypeError:  # It, or a setting of it, is from another release.
        sampler = None
    return sampler if isinstance(sampler, Sampler) else SamplerDescription(record["description"])


def _bit_bytes(network: Network) -> int:
    return (network.n**2 + 7) // 8


def _write_graphs(
    encoder: Encoder, graphs: Sequence[CompactGraph], edge_counts: np.ndarray
) -> Record:
    """Each graph as its edges or as a bit for each pair of nodes, whichever is smaller."""
    network = graphs[0].network
    dense = (8 * edge_counts > _bit_bytes(network)) & (not network.is_valued)
    memory.require(
        float(dense.sum()) * _bit_bytes(network) + 16.0 * edge_counts[~dense].sum(),
        f"Saving {len(graphs):,} graphs",
        "Sample fewer, or with keep='degrees'.",
    )
    bits = np.zeros((dense.sum(), _bit_bytes(network)), np.uint8)
    free_rows, edges = iter(bits), [no_edges()]
    for graph, is_dense in zip(graphs, dense):
        if is_dense:
            present = np.zeros(network.n**2, bool)
            present[network.keys(graph.edges())] = True
            next(free_rows)[:] = np.packbits(present)
        else:
            edges.append(graph.edges())
    arrays = {"dense": dense, "bits": bits, "edges": np.concatenate(edges, dtype=np.int32)}
    if network.is_valued:
        arrays["values"] = np.concatenate([np.asarray(graph.values()) for graph in graphs])
    return {key: encoder.encode(array) for key, array in arrays.items()}


def _read_graphs(
    decoder: Decoder, record: Record, network: Network, edge_counts: np.ndarray
) -> list[CompactGraph]:
    dense = read_array(decoder, record, "dense", bool, len(edge_counts))
    bits = read_array(decoder, record, "bits", np.uint8, dense.sum(), _bit_bytes(network))
    edges = read_array(decoder, record, "edges", np.int32, edge_counts[~dense].sum(), 2)
    require(are_dyads(network, edges) and (edge_counts >= 0).all(), "drawn edges")
    if len(bits):
        rank = np.arange(network.n) if network.modes is None else network.modes
        possible = np.packbits((np.not_equal if network.directed else np.less).outer(rank, rank))
        require(not (np.bitwise_or.reduce(bits) & ~possible).any(), "drawn edges")
    rows, lists = iter(bits), iter(np.split(edges, ends := np.cumsum(edge_counts[~dense])))
    if network.is_valued:
        values = read_array(decoder, record, "values", float, len(edges))
        require(are_values(network, values) and not dense.any(), "drawn values")
        return [EdgeList(network, *ties) for ties in zip(lists, np.split(values, ends)[:-1])]
    return [
        DyadBits(network, next(rows)) if is_dense else EdgeList(network, next(lists))
        for is_dense in dense
    ]
