"""Goodness of fit: observed values against the range of simulated ones."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from ergm.errors import InputError
from ergm.plots.canvas import BLUE, INK, RED, literal, panels, require, shared_legend
lazy from ergm.diagnostics.gof import GoodnessOfFit

_MOST_NAMED_TICKS = 30
_POSITIONS = ["observed", "mean", "lower", "upper"]


def gof(
    result: GoodnessOfFit, features: str | Sequence[str] | None = None, axes: Any = None
) -> np.ndarray:
    """The observed network against the 95% envelope of simulated ones, a panel for each feature.

    Named values, such as triad types and the model's statistics, differ too much in size to
    share a scale. They are shown in standard deviations from their simulated means.

    Parameters
    ----------
    result
        What `Fit.gof` returns.
    features
        The names of the features to show; by default, all.
    axes
        One for each feature; by default, a new figure.

    Returns
    -------
    numpy.ndarray
        The axes, in a flat array.
    """
    require(result, "simulated", "gof takes the result of fit.gof()")
    wanted = result if features is None else features
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    if not names:
        raise InputError("features is empty. Name at least one, or pass None for all.")
    tables = [result[name] for name in names]
    used = panels(axes, len(names), 3, (3.8, 3.3) if len(names) > 1 else (6.4, 4.2))
    for ax, name, table in zip(used, names, tables):
        numbered = any(isinstance(label, numbers.Real) for label in table.index)
        if numbered and not name.endswith("triadcensus"):
            entries = _distribution(ax, table)
        else:
            entries = _standardized(ax, table, result.simulated(name).std().to_numpy())
        ax.set_title(
            "\n".join(map(literal, result.features[name].title.split(": ", 1))), fontsize="medium"
        )
    shared_legend(used, entries, own_figure=axes is None)
    return used


def _distribution(ax: Axes, table: pd.DataFrame) -> dict[str, Any]:
    """Values by number, then any named ones, such as "unreachable", on a scale of their own."""
    numbered = np.array([isinstance(label, numbers.Real) for label in table.index])
    counts, rest = table[numbered], table[~numbered]
    rest = rest[rest[_POSITIONS].to_numpy().any(axis=1)]
    places = counts.index.to_numpy(float)
    step = float(np.diff(places).min()) if len(places) > 1 else 1.0
    entries = _envelope(ax, places, counts, 0.8 * step)
    ax.plot(places, counts["observed"], color=INK, linewidth=0.8)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    if len(rest):
        # In a sparse network nearly all pairs are unreachable, which would flatten the rest.
        ax.set_xlim(places[0] - step, places[-1] + step + 0.3 * (np.ptp(places) + 2 * step))
        ax.set_xticks(places[:: math.ceil(len(places) / 8)])
        inset = ax.inset_axes((0.82, 0, 0.18, 1))
        _envelope(inset, np.arange(len(rest)), rest, 0.5)
        inset.set_xticks(range(len(rest)), [literal(label) for label in rest.index])
        inset.set_xlim(-0.7, len(rest) - 0.3)
        inset.yaxis.tick_right()
        inset.tick_params(labelsize="small")
        inset.spines[["top", "left"]].set_visible(False)
    return entries


def _standardized(ax: Axes, table: pd.DataFrame, spread: np.ndarray) -> dict[str, Any]:
    scaled = table.copy()
    centred = table[_POSITIONS].sub(table["mean"].to_numpy(), axis=0)
    # A value that never varies keeps its own units.
    scaled[_POSITIONS] = centred.div(np.where(spread > 0, spread, 1), axis=0)
    places = np.arange(len(table))
    entries = _envelope(ax, places, scaled, 0.6)
    every = max(math.ceil(len(table) / _MOST_NAMED_TICKS), 1)
    labels = [literal(label) for label in table.index[::every]]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    if len(labels) > 8:
        slant = {"rotation": 90}
    crowded = sum(map(len, labels)) > 30
    ax.set_xticks(places[::every], labels, fontsize="small", **(slant if crowded else {}))
    ax.set_xlim(-0.8, len(places) - 0.2)
    ax.set_ylabel("SDs from the simulated mean")
    return entries


def _envelope(ax: Axes, places: np.ndarray, table: pd.DataFrame, width: float) -> dict[str, Any]:
    """Draw the rows of `table` at `places`, and return the entries for a legend."""
    observed, mean, lower, upper = table[_POSITIONS].to_numpy().T
    outside = (table["p_value"] < 0.05).to_numpy()
    dots: dict[str, Any] = {"linestyle": "", "markersize": 4 if len(places) < 40 else 2.5}
    band = ax.bar(places, upper - lower, width, lower, color=BLUE, alpha=0.3, linewidth=0)
    ax.use_sticky_edges = False
    return {
        "95% of simulated": band,
        "Simulated mean": ax.hlines(mean, places - width / 2, places + width / 2, color=BLUE),
        "Observed": ax.plot(places[~outside], observed[~outside], "o", color=INK, **dots)[0],
        "Observed, p < 0.05": ax.plot(
            places[outside], observed[outside], "D", color=RED, zorder=3, **dots
        )[0],
    }
