"""One self-contained HTML page about a fit."""

import base64
import hashlib
import html
import platform
import shlex
import warnings
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

import ergm
from ergm.cli.arguments import TABLE_OPTIONS
from ergm.cli.destinations import picture, write
from ergm.cli.printing import Blocks
from ergm.cli.session import Session
from ergm.cli.wording import with_flags
from ergm.errors import ErgmError
from ergm.reporting.tables import Table, decimals, paragraph
lazy from ergm.diagnostics.gof import GoodnessOfFit
lazy from ergm.statistics.inputs import nested

# Past this, laying out the networks takes longer than most fits.
_MOST_NODES_DRAWN = 500
_MOST_TRACES = 24
_MOST_CATEGORIES = 8
_PIXELS_PER_INCH = 88
_LIBRARIES = "numpy", "scipy", "numba", "networkx", "pandas", "matplotlib"


def origin_of(session: Session) -> dict[str, str]:
    """The parts of the page that let someone repeat the run: its `command` and its `facts`.

    Take them as the run starts, since the files may be edited during a long fit.
    """
    seed = ["--seed", str(session.seed)] if session.arguments.seed is None else []
    command = " ".join(map(_quoted, ["ergm", *session.words, *seed]))
    rows = [
        ("Started", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"),
        ("Seed", str(session.seed)),
        # A pipe can be read only once.
        *((f"SHA-256 of {path}", _checksum(path)) for path in session.inputs if path.is_file()),
        ("ergm", ergm.__version__),
        ("Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"),
        ("Libraries", ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)),
    ]
    return {"command": html.escape(command), "facts": Table(rows).html()}


def write_report(
    session: Session, origin: dict[str, str], fit: ergm.Fit, goodness: GoodnessOfFit | None
) -> None:
    """Write the page. Without `goodness`, no graphs could be drawn, and a warning says why."""
    shown = session.given("labels", "level")
    sections = {
        "coefficients": [
            Blocks.of(fit.summary(**session.given(*TABLE_OPTIONS))).to_html(),
            _figure(
                lambda: ergm.plots.coefficients(fit, **shown), "Each coefficient with its interval."
            ),
        ],
        "diagnostics": _diagnostics(fit),
        "goodness": _goodness(goodness) if goodness else [paragraph("See the warning above.")],
        "networks": [_networks(session, fit) if goodness else paragraph("None could be drawn.")],
    }
    parts = {name: "\n".join(section) for name, section in sections.items()}
    alerts = dict.fromkeys([*session.warnings, *map(with_flags, fit.notes)])
    text = Template(files(__package__).joinpath("report.html").read_text("utf-8")).substitute(
        parts | origin,
        model=html.escape(session.arguments.formula or " + ".join(fit.coefficients.index)),
        description=html.escape(session.description),
        alerts="\n".join(f'<p class="alert">{html.escape(alert)}</p>' for alert in alerts),
    )
    write(session, session.arguments.report, text.encode("utf-8", "backslashreplace"))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _quoted(word: str) -> str:
    """One word for a shell. Double quotes keep a formula readable, where they are safe."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def _diagnostics(fit: ergm.Fit) -> Iterator[str]:
    if fit.estimate.trace is None:
        yield paragraph(f"This fit is by {fit.method}, so it has no chains to diagnose.")
        return
    ess = fit.ess
    rows = [(n, decimals(e, 0), decimals(r, 3)) for n, e, r in zip(ess.index, ess, fit.r_hat)]
    yield paragraph(
        "The estimate rests on a Monte Carlo sample. ESS is the number of independent draws that "
        "the sample is worth, and R-hat is near 1 when its chains agree."
    )
    yield Table(rows, ("", "ESS", "R-hat")).html()
    caption = "The chains should overlap and show no trend."
    names = None
    if len(ess) > _MOST_TRACES:
        names = list(ess.nsmallest(_MOST_TRACES).index)
        caption += f" These are the {_MOST_TRACES} statistics of least ESS."
    yield _figure(lambda: ergm.plots.traces(fit, names), caption)


def _goodness(goodness: GoodnessOfFit) -> Iterator[str]:
    rows = []
    for name, feature in goodness.features.items():
        table = goodness[name]
        outside = [str(label) for label in table.index[table.p_value < 0.05]]
        shown = ", ".join(outside[:12]) + (", …" if len(outside) > 12 else "")
        draws = len(feature.simulated)
        rows.append((feature.title, f"outside at {shown}" if outside else "within the range"))
    # With fewer, no p-value can fall below 0.05, and everything would seem to pass.
    if draws >= 40:
        yield paragraph(
            f"The observed network beside the range of 95% of {draws:,} networks simulated from "
            "the model. Even under the true model, up to one value in 20 falls outside."
        )
        yield Table(rows).html()
    else:
        yield paragraph(f"{draws} draws are too few to judge the fit. Pass --draws 100 or more.")
    if goodness.by_network:
        yield Blocks(goodness.by_network.blocks(0.05)).to_html()
    caption = "Where the model fits, the observed values lie within the simulated bands."
    yield _figure(lambda: ergm.plots.gof(goodness), caption)
    yield f"<details><summary>All values</summary>{Blocks.of(goodness).to_html()}</details>"


def _networks(session: Session, fit: ergm.Fit) -> str:
    if fit.network.n > _MOST_NODES_DRAWN:
        return paragraph(f"Networks of over {_MOST_NODES_DRAWN} nodes are not drawn here.")
    color = session.arguments.color or _telling_attribute(fit)
    return _figure(
        lambda: ergm.plots.networks(fit, color=color, **session.running),
        "The observed network and three drawn from the model, each in its own layout.",
    )


def _telling_attribute(fit: ergm.Fit) -> str | None:
    """The first attribute in the model that has few enough values to colour by."""
    attributes = fit.network.attributes
    for statistic in nested(fit.specification.statistics):
        name = getattr(statistic, "attr", None)
        if isinstance(name, str) and 1 < len(set(attributes.get(name, ()))) <= _MOST_CATEGORIES:
            return name
    return None


def _figure(plot: Callable[[], Any], caption: str) -> str:
    """A figure, or the reason for its absence: one plot must not cost the user the whole page."""
    try:
        with warnings.catch_warnings():
            # The tables show labels in scripts that matplotlib's font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            axes = plot()
            data = base64.b64encode(picture(axes)).decode()
    except ErgmError as error:
        return paragraph(f"This figure could not be drawn. {with_flags(str(error))}")
    caption = html.escape(caption)
    width = round(_PIXELS_PER_INCH * np.ravel(axes)[0].figure.get_figwidth())
    return (
        f'<figure><img alt="{caption}" width="{width}" src="data:image/png;base64,{data}">'
        f"<figcaption>{caption}</figcaption></figure>"
    )
