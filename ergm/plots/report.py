"""One self-contained HTML page about a fit."""

import base64
import html
import platform
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import attrs
import numpy as np

import ergm
from ergm.errors import ErgmError
from ergm.plots.canvas import picture, pyplot, require
from ergm.reporting.tables import Blocks, Table, decimals, paragraph
from ergm.runtime.files import as_path, replacing
lazy from ergm.diagnostics.gof import ALPHA, GoodnessOfFit
lazy from ergm.runtime.streams import Seed
lazy from ergm.statistics.inputs import nested

# Past this, laying out the networks takes longer than most fits.
_MOST_NODES_DRAWN = 500
_MOST_TRACES = 24
_MOST_CATEGORIES = 8
_PIXELS_PER_INCH = 88
_LIBRARIES = "numpy", "scipy", "numba", "networkx", "pandas", "matplotlib"


def report(
    fit: ergm.Fit,
    path: str | Path,
    *,
    gof: GoodnessOfFit | None = None,
    color: str | None = None,
    digits: int | None = None,
    labels: Mapping[str, str] | None = None,
    level: float | None = None,
    rng: Seed = None,
) -> None:
    """Write one HTML page with a fit's tables, checks and figures.

    Parameters
    ----------
    fit, path
        What `ergm.fit` returns, and the file to write.
    gof
        The goodness of fit to show. By default it is `fit.gof()`.
    color
        A node attribute by which to colour the drawings.
    digits, labels, level
        As for `Fit.summary`.
    rng
        A seed for the simulations.
    """
    require(fit, "simulate", "report takes the result of ergm.fit")
    require(gof or GoodnessOfFit, "simulated", "gof takes the result of fit.gof()")
    path, alerts, style = as_path(path), [], {"digits": digits, "labels": labels, "level": level}
    pyplot(), fit.summary(digits, labels, level)  # These may fail, and so come before the work.
    try:
        gof = gof or fit.gof(rng=rng)
    except ErgmError as error:
        alerts.append(f"Goodness of fit could not be checked. {error}")
    style = {name: value for name, value in style.items() if value is not None}
    page = Page(fit, gof, style, color, {"rng": rng}, facts(), alerts=alerts)
    with replacing(path) as file:
        file.write(page.contents())


def facts(*rows: tuple[str, str]) -> Table:
    """The time and the versions, around further rows that let someone repeat a run."""
    return Table(
        [
            ("Started", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"),
            *rows,
            ("ergm", ergm.__version__),
            ("Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"),
            ("Libraries", ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)),
        ]
    )


@attrs.frozen(eq=False)
class Page:
    """What a report shows. Without `goodness`, no graphs could be drawn, and an alert says why.

    Attributes
    ----------
    style, running
        The options of the table of coefficients, and those of the simulations.
    reword
        Suits the library's advice to the reader.
    """

    fit: ergm.Fit
    goodness: GoodnessOfFit | None
    style: Mapping[str, Any]
    color: str | None
    running: Mapping[str, Any]
    facts: Table
    command: str = ""
    formula: str | None = None
    description: str = ""
    alerts: Sequence[str] = ()
    reword: Callable[[str], str] = str

    def contents(self) -> bytes:
        """The HTML file."""
        fit, goodness = self.fit, self.goodness
        shown = {name: value for name, value in self.style.items() if name != "digits"}
        sections = {
            "coefficients": [
                Blocks.of(fit.summary(**self.style), self.reword).to_html(),
                self._figure(
                    lambda: ergm.plots.coefficients(fit, **shown),
                    "Each coefficient with its interval.",
                ),
            ],
            "diagnostics": self._diagnostics(fit),
            "goodness": self._goodness(goodness)
            if goodness
            else [paragraph("See the warning above.")],
            "networks": [self._networks(fit) if goodness else paragraph("None could be drawn.")],
        }
        alerts = dict.fromkeys([*self.alerts, *map(self.reword, fit.notes)])
        text = Template(files(__package__).joinpath("report.html").read_text("utf-8")).substitute(
            {name: "\n".join(section) for name, section in sections.items()},
            command=f'<pre id="command">{html.escape(self.command)}</pre>' * bool(self.command),
            facts=self.facts.html(),
            model=html.escape(self.formula or " + ".join(fit.coefficients.index)),
            description=html.escape(self.description),
            alerts="\n".join(f'<p class="alert">{html.escape(alert)}</p>' for alert in alerts),
        )
        return text.encode("utf-8", "backslashreplace")

    def _diagnostics(self, fit: ergm.Fit) -> Iterator[str]:
        if fit.estimate.trace is None:
            yield paragraph(f"This fit is by {fit.method}, so it has no chains to diagnose.")
            return
        ess = fit.ess
        rows = [(n, decimals(e, 0), decimals(r, 3)) for n, e, r in zip(ess.index, ess, fit.r_hat)]
        yield paragraph(
            "The estimate rests on a Monte Carlo sample. ESS is the number of independent draws "
            "that the sample is worth, and R-hat is near 1 when its chains agree."
        )
        yield Table(rows, ("", "ESS", "R-hat")).html()
        caption = "The chains should overlap and show no trend."
        names = None
        if len(ess) > _MOST_TRACES:
            names = list(ess.nsmallest(_MOST_TRACES).index)
            caption += f" These are the {_MOST_TRACES} statistics of least ESS."
        yield self._figure(lambda: ergm.plots.traces(fit, names), caption)

    def _goodness(self, goodness: GoodnessOfFit) -> Iterator[str]:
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
                f"The observed network beside the range of 95% of {draws:,} networks simulated "
                "from the model. Even under the true model, up to one value in 20 falls outside."
            )
            yield Table(rows).html()
        else:
            yield paragraph(
                self.reword(f"{draws} draws are too few to judge the fit. Pass draws=100 or more.")
            )
        if goodness.by_network:
            yield Blocks(goodness.by_network.blocks(ALPHA)).to_html()
        caption = "Where the model fits, the observed values lie within the simulated bands."
        yield self._figure(lambda: ergm.plots.gof(goodness), caption)
        tables = Blocks.of(goodness, self.reword).to_html()
        yield f"<details><summary>All values</summary>{tables}</details>"

    def _networks(self, fit: ergm.Fit) -> str:
        if fit.network.actor_count > _MOST_NODES_DRAWN:
            return paragraph(f"Networks of over {_MOST_NODES_DRAWN} nodes are not drawn here.")
        color = self.color or _telling_attribute(fit)
        return self._figure(
            lambda: ergm.plots.networks(fit, color=color, **self.running),
            "The observed network and three drawn from the model, each in its own layout.",
        )

    def _figure(self, plot: Callable[[], Any], caption: str) -> str:
        """A figure, or the reason for its absence: one plot must not cost the whole page."""
        try:
            with warnings.catch_warnings():
                # The tables show labels in scripts that matplotlib's font lacks.
                warnings.filterwarnings("ignore", "Glyph .* missing")
                axes = plot()
                data = base64.b64encode(picture(axes)).decode()
        except ErgmError as error:
            return paragraph(f"This figure could not be drawn. {self.reword(str(error))}")
        caption = html.escape(caption)
        width = round(_PIXELS_PER_INCH * np.ravel(axes)[0].figure.get_figwidth())
        return (
            f'<figure><img alt="{caption}" width="{width}" src="data:image/png;base64,{data}">'
            f"<figcaption>{caption}</figcaption></figure>"
        )


def _telling_attribute(fit: ergm.Fit) -> str | None:
    """The first attribute in the model that has few enough values to colour by."""
    attributes = fit.network.attributes
    for statistic in nested(fit.specification.statistics):
        name = getattr(statistic, "attr", None)
        if isinstance(name, str) and 1 < len(set(attributes.get(name, ()))) <= _MOST_CATEGORIES:
            return name
    return None
