"""A network's statistics over time."""

from typing import Any

import numpy as np

from ergm.errors import InputError, listing
from ergm.plots.canvas import BLUE, GREY, literal, panels, require, shared_legend

_RUNS_SHOWN, _RUNS_FOR_A_BAND, _MOST_PANELS = 5, 20, 24


def evolution(result: Any, names: Any = None, axes: Any = None) -> np.ndarray:
    """Each monitored statistic by step: its mean over the runs, their range, and a few of them.

    Parameters
    ----------
    result
        What `ergm.evolve` returned.
    names
        The columns of its `statistics` to show; by default the first 24.
    axes
        One for each; by default, a new figure.

    Returns
    -------
    numpy.ndarray
        The axes, in a flat array.
    """
    require(result, "spells", "evolution takes the result of ergm.evolve")
    table = result.statistics
    names = list(table)[:_MOST_PANELS] if names is None else np.ravel(names).tolist()
    if not names or not {*names} <= {*table}:
        raise InputError(f"names must be among the monitored {listing(table, 10)}.")
    used, entries = panels(axes, len(names), 3, (3.6, 2.6)), {}
    for ax, name in zip(used, names):
        runs = table[name].unstack("run")
        if len(result) >= _RUNS_FOR_A_BAND:
            ends = runs.quantile([0.025, 0.975], axis=1).to_numpy()
            entries["95% of runs"] = ax.fill_between(runs.index, *ends, color=BLUE, alpha=0.2, lw=0)
        if len(result) > 1:
            entries["One run"] = ax.plot(runs.iloc[:, :_RUNS_SHOWN], color=GREY, linewidth=0.5)[0]
        entries["Mean"] = ax.plot(runs.mean(axis=1), color=BLUE, linewidth=1.6)[0]
        ax.set_title(literal(name), fontsize="medium")
        ax.set(xlabel="Step", xlim=(0, result.steps))
        ax.locator_params(axis="x", integer=True)
    if len(entries) > 1:
        shared_legend(used, entries, own_figure=axes is None)
    return used
