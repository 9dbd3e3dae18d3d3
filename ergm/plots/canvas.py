"""What all plots share: axes, colours and labels."""

import io
import math
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from ergm.errors import ErgmError, InputError

# From the Okabe-Ito palette, which readers with colour blindness can tell apart.
PALETTE = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"
BLUE, ORANGE, RED, INK, GREY = PALETTE[0], PALETTE[1], PALETTE[5], "#222222", "#888888"

_LONGEST_LABEL = 48


class _NoMatplotlib(ErgmError, ImportError):
    pass


def pyplot() -> Any:
    """The module `matplotlib.pyplot`, or an error that says how to install it."""
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise _NoMatplotlib(
            "Plots need matplotlib. Install it with: pip install matplotlib"
        ) from error
    return plt


def require(given: object, attribute: str, expectation: str) -> None:
    """Refuse an object that lacks the attribute by which a plot knows its subject."""
    if not hasattr(type(given), attribute) and not hasattr(given, attribute):
        raise InputError(f"{expectation}, not {type(given).__name__}.")


def panel(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """The given axes, or those of a new figure."""
    return panels(ax, 1, 1, size)[0]


def panels(axes: Any, count: int, columns: int, size: tuple[float, float]) -> np.ndarray:
    """A flat array of `count` axes: those given, or a new grid with panels of `size` inches."""
    plt = pyplot()
    if axes is not None:
        given = np.ravel(np.asarray(axes, object))
        if len(given) < count or not all(isinstance(ax, plt.Axes) for ax in given):
            raise InputError(f"This plot needs {count} matplotlib axes, or None for a new figure.")
        return given[:count]
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = plt.figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    made = np.array([figure.add_subplot(rows, columns, k + 1) for k in range(count)], object)
    for ax in made:
        ax.spines[["top", "right"]].set_visible(False)
    return made


def shared_legend(
    axes: np.ndarray, entries: dict[str, Any], own_figure: bool, **style: Any
) -> None:
    """One legend for all panels: below them, or in the first if the figure is the caller's."""
    handles, labels = list(entries.values()), list(entries)
    if own_figure:
        figure = axes[0].figure
        columns = max(int(figure.get_figwidth() / (0.6 + 0.08 * max(map(len, labels)))), 1)
        place = {"loc": "outside lower center", "ncols": columns, "frameon": False}
        figure.legend(handles, labels, **place, **style)
    else:
        axes[0].legend(handles, labels, fontsize="small", **style)


def picture(axes: Any, kind: str = "png") -> bytes:
    """The figure that holds these axes, as the contents of a file. The figure is closed."""
    figure, contents = np.ravel(axes)[0].figure, io.BytesIO()
    figure.savefig(contents, format=kind, dpi=150)
    pyplot().close(figure)
    return contents.getvalue()


def literal(label: object) -> str:
    """A user's label on one short line, in which matplotlib finds no mathematics."""
    text = " ".join(str(label).split())
    if len(text) > _LONGEST_LABEL:
        # Names of coefficients often differ only at the end.
        text = f"{text[: _LONGEST_LABEL // 2]}…{text[1 - _LONGEST_LABEL // 2 :]}"
    return text.replace("$", r"\$")
