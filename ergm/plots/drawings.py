"""The observed network beside simulated ones."""

import numbers
from collections.abc import Hashable
from typing import Any

import numpy as np
lazy import networkx as nx
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection
lazy from matplotlib.colors import to_rgba_array

from ergm.errors import InputError, TooLargeError, listing, suggestion, whole_number
from ergm.network.network import Network
from ergm.plots.canvas import GREY, PALETTE, literal, panels, pyplot, require, shared_legend
lazy from ergm.inference.results.fit import Fit
lazy from ergm.network.compact import CompactGraph, EdgeList
lazy from ergm.network.layering import Layout, each_layer
lazy from ergm.runtime.streams import Seed

MOST_NODES, MOST_EDGES = 2000, 50_000
_MOST_LEVELS = 20
# The graphs shown are spread over a run that is long enough for its chains to be compared.
_LEAST_POOL = 40
_NO_VALUE = "#DDDDDD"


def networks(
    fit: Fit,
    draws: int = 3,
    *,
    color: Hashable | None = None,
    axes: Any = None,
    rng: Seed = None,
    **sampling: Any,
) -> np.ndarray:
    """The observed network beside graphs drawn from the fitted model, each in its own layout.

    Nodes of a second mode are squares. Unobserved dyads are not drawn. Each layer gets a row.

    Parameters
    ----------
    fit
        What `ergm.fit` returns, for at most 2,000 nodes and 50,000 edges.
    draws
        The number of simulated graphs.
    color
        A node attribute by which to colour the nodes.
    axes
        One more than `draws`, for each layer; by default, a new figure.
    rng, **sampling
        As for `ergm.sample`.

    Returns
    -------
    numpy.ndarray
        The axes, in a flat array, with the observed network first.
    """
    require(fit, "simulate", "networks takes the result of ergm.fit")
    if not fit.estimate.problem.observation.is_graph:
        raise InputError("This fit has no observed network to draw. Draw fit.simulate().graph().")
    network, draws = fit.network, whole_number(draws, "draws", 1)
    if network.n > MOST_NODES or len(network.edges) > MOST_EDGES:
        raise TooLargeError(
            f"A drawing of {network.n:,} nodes and {len(network.edges):,} edges would show "
            f"nothing; the limits are {MOST_NODES:,} and {MOST_EDGES:,}. Plot fit.gof() instead."
        )
    colours, key = _colours(Layout(network).layer(0) if network.layers else network, color)
    pool = fit._simulate(max(draws, _LEAST_POOL), {"rng": rng, **sampling}).compact_graphs
    simulated = [pool[k * len(pool) // draws] for k in range(draws)]
    graphs, rows = [EdgeList(network, network.edges), *simulated], len(network.layers)
    used = panels(axes, len(graphs) * (rows or 1), len(graphs) if rows else 4, (2.9, 3.2))
    for k, graph in enumerate(graphs):
        layers = {f" {literal(name)}": ties for name, ties in each_layer(graph).items()}
        for ax, (name, ties) in zip(used[k :: len(graphs)], (layers or {"": graph}).items()):
            _draw(ax, ("Simulated" if k else "Observed") + name, ties, colours)
    if key:
        dot = pyplot().Line2D
        entries = {name: dot([], [], marker="o", ls="", color=each) for name, each in key.items()}
        shared_legend(used, entries, own_figure=axes is None, title=literal(color))
    return used


def _colours(network: Network, attribute: Hashable | None) -> tuple[np.ndarray, dict[str, Any]]:
    """An RGBA row for each node, and the colours for a legend."""
    plt = pyplot()
    if attribute is None:
        modes = [0] * network.n if network.modes is None else network.modes
        return to_rgba_array([PALETTE[mode] for mode in modes]), {}
    if attribute not in network.attributes:
        known = listing(network.attributes, 10) or "none"
        raise InputError(
            f"There is no node attribute {attribute!r} to colour by; there are {known}."
            f"{suggestion(attribute, network.attributes)}"
        )
    values = [each if _is_value(each) else None for each in network.attributes[attribute]]
    levels = {value for value in values if value is not None}
    numeric = all(isinstance(level, numbers.Real) for level in levels)
    ordered = sorted(levels, key=float if numeric else str)
    if numeric and len(ordered) > len(PALETTE):
        ramp, low, high = plt.get_cmap("viridis"), ordered[0], ordered[-1]
        shades = {level: ramp((level - low) / (high - low)) for level in ordered}
        key = {f"{low + (high - low) * t:.3g}": ramp(t) for t in np.linspace(0, 1, 5)}
    elif len(ordered) <= _MOST_LEVELS:
        palette = PALETTE if len(ordered) <= len(PALETTE) else plt.get_cmap("tab20").colors
        shades = dict(zip(ordered, palette))
        key = {literal(level): shade for level, shade in shades.items()}
    else:
        raise InputError(
            f"{attribute!r} has {len(ordered):,} categories, and at most {_MOST_LEVELS} colours "
            "can be told apart. Colour by another attribute."
        )
    if None in values:
        key["(no value)"] = _NO_VALUE
    return to_rgba_array([shades.get(value, _NO_VALUE) for value in values]), key


def _is_value(value: object) -> bool:
    if isinstance(value, numbers.Real):
        return bool(np.isfinite(float(value)))
    return isinstance(value, str | np.bool_)


def _draw(ax: Axes, title: str, graph: CompactGraph, colours: np.ndarray) -> None:
    network, edges, values = graph.network, graph.edges(), graph.values()
    ax.set_title(f"{title}: {len(edges):,} edges", fontsize="medium")
    ax.set(xlim=(-1.08, 1.08), ylim=(-1.08, 1.08), aspect="equal")
    ax.set_axis_off()
    if len(edges) > MOST_EDGES:
        ax.text(0, 0, "Too many edges to draw", ha="center")
        return
    places = _layout(network.n, edges)
    area = float(np.clip(1400 / network.n, 3, 45))
    opacity = float(np.clip(12 / np.sqrt(len(edges) + 1), 0.15, 0.8))
    # A tie is the darker the larger its value, on the observed network's scale.
    shades = to_rgba_array([GREY] * len(edges), opacity)
    if values is not None:
        sizes = np.abs(values) / np.abs(network.typical_values).max()
        shades[:, 3] = np.clip(0.08 + 0.9 * sizes, 0, 1)
    if network.directed and len(edges):
        tails, spans = places[edges[:, 0]], places[edges[:, 1]] - places[edges[:, 0]]
        # Arrows stop at the rim of a node, which would otherwise hide their heads.
        lengths = np.maximum(np.hypot(*spans.T), 1e-9)[:, None]
        spans *= np.maximum(1 - np.sqrt(area) / 170 / lengths, 0)
        scale: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1}
        heads: dict[str, Any] = {"headwidth": 7, "headlength": 9, "headaxislength": 8}
        ax.quiver(*tails.T, *spans.T, color=shades, width=0.003, **scale, **heads)
    else:
        lines = LineCollection(list(places[edges]), colors=shades, linewidths=0.7)
        ax.add_collection(lines)
    second = np.zeros(network.n, bool) if network.modes is None else network.modes == 1
    for chosen, marker in ((~second, "o"), (second, "s")):
        if chosen.any():
            x, y = places[chosen].T
            ax.scatter(x, y, area, colours[chosen], marker=marker, linewidths=0, zorder=3)


def _layout(n: int, edges: np.ndarray) -> np.ndarray:
    """Places in the square from -1 to 1, with isolates on a ring around the others."""
    places, tied = np.zeros((n, 2)), np.unique(edges).tolist()
    isolates = np.setdiff1d(np.arange(n), tied).astype(int)
    angles = np.linspace(0, 2 * np.pi, len(isolates), endpoint=False) - np.pi / 4
    places[isolates] = 1.03 * np.column_stack([np.cos(angles), np.sin(angles)])
    if tied:
        graph = nx.Graph(edges.tolist())
        # A hidden hub holds small components near, so that they do not shrink the rest.
        graph.add_edges_from(((n, node) for node in tied), weight=0.1)
        found = nx.spring_layout(graph, iterations=100 if len(graph) < 500 else 40, seed=0)
        inner = nx.rescale_layout(np.array([found[node] for node in tied], float))
        places[tied] = inner * (0.93 / np.hypot(*inner.T).max() if len(isolates) else 1.0)
    return places
