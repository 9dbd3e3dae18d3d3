"""The statistics along each chain."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from ergm.errors import InputError, one_of
from ergm.plots.canvas import INK, PALETTE, literal, panels, require, shared_legend
lazy from ergm.inference.results.fit import Fit
lazy from ergm.samplers.draws import Draws

MOST_PANELS = 60


def traces(
    source: Draws | Fit, statistics: str | Sequence[str] | None = None, axes: Any = None
) -> np.ndarray:
    """Each statistic along each chain. Chains that mix well overlap, and show no trend.

    Parameters
    ----------
    source
        Draws, or a Monte Carlo fit. A fit shows its last sample and the observed values, and a
        Bayesian one its coefficients.
    statistics
        The names of the statistics to show; by default, all.
    axes
        One for each statistic; by default, a new figure.

    Returns
    -------
    numpy.ndarray
        The axes, in a flat array.
    """
    chains, observed = _chains(source)
    names = list(getattr(source, "traced_names", None) or source.model.terms.names)
    columns: Sequence[int] = range(len(names))
    if statistics is not None:
        wanted = [statistics] if isinstance(statistics, str) else statistics
        columns = [names.index(one_of(name, "A statistic", names)) for name in wanted]
    if not 0 < len(columns) <= MOST_PANELS:
        raise InputError(
            f"A figure shows 1 to {MOST_PANELS} traces, not {len(columns)}. Choose some by name "
            "with statistics=[...]."
        )
    used = panels(axes, len(columns), 3, (3.6, 2.4) if len(columns) > 1 else (6.4, 3.2))
    entries = {}
    for ax, column in zip(used, columns):
        for k, (chain, colour) in enumerate(zip(chains, cycle(PALETTE))):
            (entries[f"Chain {k + 1}"],) = ax.plot(
                chain[:, column],
                color=colour,
                linewidth=0.6,
                alpha=0.75,
                marker="." if len(chain) < 30 else None,
            )
        if observed is not None:
            entries["Observed"] = ax.axhline(observed[column], color=INK, linestyle="--")
        ax.set_title(literal(names[column]), fontsize="medium")
        ax.set_xlabel("Draw")
        ax.locator_params(axis="x", integer=True)
    shared_legend(used, entries, own_figure=axes is None)
    return used


def _chains(source: Any) -> tuple[Sequence[np.ndarray], np.ndarray | None]:
    """An array (draws, statistics) for each chain, and the observed statistics if known."""
    if hasattr(source, "chain_lengths"):
        return np.split(source.statistics.to_numpy(), np.cumsum(source.chain_lengths)[:-1]), None
    require(source, "estimate", "traces takes the result of ergm.sample or ergm.fit")
    if source.estimate.trace is None:
        raise InputError(
            f"This fit is by {source.method}, so it has no chains. Plot fit.simulate(100) instead."
        )
    hidden = len(source.network.missing) or hasattr(source, "prior")
    hidden = hidden or (source.network.past and not source.network.past.is_observed)
    observed = None if hidden else source.estimate.problem.observation.statistics(source.data_model)
    return list(source.estimate.trace), observed
