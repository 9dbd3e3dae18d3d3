"""Draws as records of the saved format."""

from typing import Any

import attrs
import numpy as np

from ergm import memory
from ergm.errors import InputError
from ergm.io.encoding import Decoder, Encoder, Unrepresentable
from ergm.io.model_records import Record, are_dyads, read_array, read_model, require, write_model
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, DyadBits, EdgeList
from ergm.network.network import Network, no_edges
from ergm.samplers.base import Batch, Sampler, Starter
from ergm.samplers.draws import Draws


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


def kept(draws: Draws, name: str) -> Any:
    """A property of the draws, or None if it was not kept."""
    try:
        return getattr(draws, name)
    except InputError:
        return None


def write_draws(encoder: Encoder, draws: Draws) -> Record:
    """The record of draws."""
    network = draws.model.network
    edge_counts = np.rint(draws.densities * network.dyad_count).astype(np.int64)
    has_graphs = kept(draws, "compact_graphs") is not None
    degrees = None
    if not has_graphs and kept(draws, "out_degrees") is not None:
        sides = [draws.out_degrees, draws.in_degrees][: 1 + network.directed]
        degrees = np.stack(sides, axis=1, dtype=np.int32)
    return {
        "model": write_model(encoder, draws.model),
        "sampler": _write_sampler(encoder, draws.sampler),
        "burn_in": int(draws.burn_in),
        "thin": int(draws.thin),
        "chain_lengths": list(map(int, draws.chain_lengths)),
        "statistics": encoder.encode(draws.statistics.to_numpy(float)),
        "edge_counts": encoder.encode(edge_counts),
        "degrees": encoder.encode(degrees),
        "phi": encoder.encode(kept(draws, "phi")),
        "graphs": _write_graphs(encoder, draws, edge_counts) if has_graphs else None,
    }


def read_draws(decoder: Decoder, record: Record) -> Draws:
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
    sampler = _read_sampler(decoder, record["sampler"])
    return Draws(model, sampler, int(record["burn_in"]), int(record["thin"]), lengths, batch)


def _write_sampler(encoder: Encoder, sampler: Sampler) -> Record:
    try:
        settings = encoder.encode(sampler)
    except Unrepresentable:
        settings = None
    return {"description": repr(sampler), "settings": settings}


def _read_sampler(decoder: Decoder, record: Record) -> Sampler:
    try:
        sampler = decoder.decode(record["settings"])
    except (InputError, TypeError):  # It, or a setting of it, is from another release.
        sampler = None
    return sampler if isinstance(sampler, Sampler) else SamplerDescription(record["description"])


def _bit_bytes(network: Network) -> int:
    return (network.n**2 + 7) // 8


def _write_graphs(encoder: Encoder, draws: Draws, edge_counts: np.ndarray) -> Record:
    """Each graph as its edges or as a bit for each pair of nodes, whichever is smaller."""
    network = draws.model.network
    dense = 8 * edge_counts > _bit_bytes(network)
    memory.require(
        float(dense.sum()) * _bit_bytes(network) + 16.0 * edge_counts[~dense].sum(),
        f"Saving {len(draws):,} graphs",
        "Sample fewer, or with keep='degrees'.",
    )
    bits = np.zeros((dense.sum(), _bit_bytes(network)), np.uint8)
    free_rows, edges = iter(bits), [no_edges()]
    for graph, is_dense in zip(draws.compact_graphs, dense):
        if is_dense:
            present = np.zeros(network.n**2, bool)
            present[network.keys(graph.edges())] = True
            next(free_rows)[:] = np.packbits(present)
        else:
            edges.append(graph.edges())
    arrays = {"dense": dense, "bits": bits, "edges": np.concatenate(edges, dtype=np.int32)}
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
    rows, lists = iter(bits), iter(np.split(edges, np.cumsum(edge_counts[~dense])))
    return [
        DyadBits(network, next(rows)) if is_dense else EdgeList(network, next(lists))
        for is_dense in dense
    ]
