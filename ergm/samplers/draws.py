"""The result of sampling."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
lazy from pathlib import Path

import attrs
import numpy as np
lazy import networkx as nx
lazy import pandas as pd
lazy from scipy import sparse

from ergm.errors import InputError, draw_number
from ergm.io.exporting.graphs import to_graphml, to_sparse
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph
from ergm.network.layering import each_layer
from ergm.reporting.arviz import to_inference_data
from ergm.runtime.files import as_path
from ergm.samplers.base import Batch, Sampler
from ergm.samplers.convergence import effective_size, r_hat
lazy from ergm.network.layers import Layers
lazy from ergm.samplers.draw_records import save_draws


@attrs.frozen(eq=False, slots=False, repr=False)
class Draws:
    """Graphs drawn from a model, chain after chain.

    Attributes
    ----------
    model, sampler
        What was sampled, and how.
    burn_in, thin
        The sweeps before sampling began, and from each draw to the next.
    chain_lengths
        The number of draws from each chain.
    batch
        The draws as arrays.
    """

    model: ERGM
    sampler: Sampler
    burn_in: int
    thin: int
    chain_lengths: tuple[int, ...]
    batch: Batch

    def __len__(self) -> int:
        return len(self.batch)

    def __repr__(self) -> str:
        return (
            f"<{len(self):,} draws from {self.model!r} by {self.sampler!r}: "
            f"chains={len(self.chain_lengths)}, burn_in={self.burn_in}, thin={self.thin}>"
        )

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """A row for each draw and a column for each statistic."""
        return pd.DataFrame(self.batch.statistics, columns=self.model.terms.names, copy=True)

    @property
    def densities(self) -> np.ndarray:
        """For each draw, the share of dyads that are edges."""
        return self.batch.edge_counts / max(self.model.network.dyads_within, 1)

    @property
    def degrees(self) -> np.ndarray:
        """An array (draws, n). In directed graphs, in- and out-degrees are added."""
        sides = self._degrees
        return sides[:, 0] + sides[:, 1] if self.model.network.directed else sides[:, 0]

    @property
    def out_degrees(self) -> np.ndarray:
        """An array (draws, n) of out-degrees."""
        return self._degrees[:, 0]

    @property
    def in_degrees(self) -> np.ndarray:
        """An array (draws, n) of in-degrees."""
        return self._degrees[:, -1]

    @property
    def phi(self) -> np.ndarray:
        """An array (draws, n) of the auxiliary variables."""
        if self.batch.phi is None:
            raise InputError("φ was not kept. Sample with sampler=AuxiliaryGibbs(keep_phi=True).")
        return self.batch.phi

    @property
    def ess(self) -> pd.Series:
        """The effective sample size of each statistic."""
        return self._diagnostic(effective_size)

    @property
    def r_hat(self) -> pd.Series:
        """The split R-hat of each statistic; near 1 when the chains agree."""
        return self._diagnostic(r_hat)

    def graph(self, index: int = 0) -> nx.Graph:
        """One draw as a NetworkX graph, with every node's label and attributes.

        For several relations it is a `Layers`, with a graph for each.
        """
        return self.graphs()[index]

    def graphs(self) -> Sequence[nx.Graph]:
        """All draws as NetworkX graphs, each built when it is asked for."""
        return _Graphs(self.compact_graphs)

    def save(self, path: str | Path) -> None:
        """Write the draws, with their model, to one file that `ergm.load` reads."""
        save_draws(as_path(path), attrs.astuple(self, recurse=False))

    def to_graphml(self, path: str | Path, index: int | None = None) -> list[Path]:
        """Write every draw into the folder `path`, or draw `index` to that file.

        Returns the files; each layer gets its own. Labels become text, and attributes of the whole
        graph are left out.
        """
        return to_graphml(self.compact_graphs, as_path(path), index)

    def to_sparse(self, index: int = 0) -> sparse.csr_array | dict[str, sparse.csr_array]:
        """The n by n adjacency matrix of one draw, in the order of the model's nodes.

        For several relations it is a dict, with a matrix for each layer.
        """
        graph = self.compact_graphs[draw_number(index, len(self))]
        layers = {name: to_sparse(ties) for name, ties in each_layer(graph).items()}
        return layers or to_sparse(graph)

    def to_arviz(self) -> Any:
        """The `statistics`, `density` and any `phi` for ArviZ, with chains cut to one length."""
        lengths, batch = np.array([length for length in self.chain_lengths if length]), self.batch
        rows = (np.cumsum(lengths) - lengths)[:, None] + np.arange(lengths.min())
        columns = {"statistics": batch.statistics, "density": self.densities, "phi": batch.phi}
        return to_inference_data(
            {name: column[rows] for name, column in columns.items() if column is not None},
            {"statistic": list(self.model.terms.names)},
            {"statistics": ["statistic"], "phi": ["node"]},
        )

    @property
    def compact_graphs(self) -> Sequence[CompactGraph]:
        """All draws as stored; ``.edges()`` gives an array of node numbers."""
        if self.batch.graphs is None:
            raise InputError("The graphs were not kept. Sample with keep='graphs'.")
        return self.batch.graphs

    @cached_property
    def _degrees(self) -> np.ndarray:
        if self.batch.degrees is not None:
            return self.batch.degrees.astype(np.int64)
        if self.batch.graphs is None:
            raise InputError("The degrees were not kept. Sample with keep='degrees' or 'graphs'.")
        return np.array([graph.degrees() for graph in self.batch.graphs], np.int64)

    def _diagnostic(self, measure: Any) -> pd.Series:
        length = min(self.chain_lengths)
        if length < 4:
            raise InputError("ESS and R-hat need at least 4 draws from each chain. Draw more.")
        chains = np.split(self.batch.statistics, np.cumsum(self.chain_lengths)[:-1])
        traces = np.array([chain[:length] for chain in chains])
        return pd.Series(measure(traces), index=self.model.terms.names)


@attrs.frozen(repr=False)
class _Graphs(Sequence["nx.Graph"]):
    stored: Sequence[CompactGraph]

    def __len__(self) -> int:
        return len(self.stored)

    def __repr__(self) -> str:
        return f"<{len(self):,} NetworkX graphs, built on demand>"

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Graphs(self.stored[index])
        stored = self.stored[draw_number(index, len(self))]
        if stored.network.layers:
            return Layers.of(stored)
        graph = stored.to_networkx()
        graph.graph.pop("name", None)  # It names the observed network, which this is not.
        return graph
