"""Plots of draws, fits and phase diagrams. They need matplotlib, from the extra ``plot``.

Each function draws on the axes that it is given, or on a new figure, and returns the axes.
"""

from ergm.plots.chains import traces
from ergm.plots.drawings import networks
from ergm.plots.envelopes import gof
from ergm.plots.histograms import degrees
from ergm.plots.intervals import coefficients
from ergm.plots.phases import phase_diagram
from ergm.plots.runs import evolution
from ergm.plots.searches import history

__all__ = [
    "coefficients",
    "degrees",
    "evolution",
    "gof",
    "history",
    "networks",
    "phase_diagram",
    "traces",
]
