"""Tables and paragraphs as text, Markdown, LaTeX and HTML.

Every cell and paragraph is plain text, and is escaped for the format that it is written in.
"""

import html
import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

import attrs

type Row = Sequence[str]

STARS_LEGEND = "*** p < 0.001, ** p < 0.01, * p < 0.05"

_LINE_WIDTH = 88
# All of 1.234e+06 is whole. Aligned on its point, it would look like a number near 1.
_WHOLE_PART = re.compile(r"[(<]?[-+]?(\d(\.\d+)?e\+\d+|\d[\d,]*|inf)")
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|#$~&]")
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After a line break, these would be read as its options.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def number(value: float, digits: int = 4) -> str:
    """`value` to so many significant digits, in any units. NaN is left blank."""
    if math.isnan(value):
        return ""
    if value == 0 or math.isinf(value):
        return f"{value + 0.0:g}"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{value:,.{max(digits - 1 - exponent, 0)}f}" if -4 < exponent < 6 else scientific


def decimals(value: float, places: int = 2) -> str:
    """`value` to so many decimal places. NaN is left blank."""
    return "" if math.isnan(value) else f"{value:z,.{places}f}"


def with_error(value: float, error: float) -> str:
    """A value on the scale of log-likelihoods, and its Monte Carlo error if it has one."""
    return decimals(value) + (f" ± {decimals(max(error, 0.01))}" if error > 0 else "")


def probability(value: float) -> str:
    """A p-value."""
    return "<0.0001" if value < 0.0001 else decimals(value, 4)


def stars(p_value: float) -> str:
    """The marks that `STARS_LEGEND` explains; none for NaN."""
    return "*" * sum(int(p_value < level) for level in (0.05, 0.01, 0.001))


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with repeated ones numbered."""
    taken: dict[str, None] = {}
    copies: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in taken:
            copies[name] = copies.get(name, 1) + 1
            candidate = f"{name} ({copies[name]})"
        taken[candidate] = None
    return list(taken)


@attrs.frozen
class Table:
    """Rows of text. The first column names the row.

    Attributes
    ----------
    header
        The column names. Without them, the table is a list of facts and is aligned left.
    footer
        Rows that are set apart below the others.
    """

    rows: Sequence[Row]
    header: Row = ()
    footer: Sequence[Row] = ()
    title: str = ""

    @property
    def sections(self) -> list[Sequence[Row]]:
        """The header, rows and footer, where there are any."""
        header = [self.header] if self.header else []
        return [section for section in (header, self.rows, self.footer) if section]

    @property
    def alignments(self) -> str:
        """For each column, the letter l or r."""
        return "l" + ("r" if self.header else "l") * (len(self.sections[0][0]) - 1)

    def text(self) -> str:
        """Columns of equal width, with numbers aligned on their decimal points."""
        rows = [[_one_line(cell) for cell in row] for row in (*self.rows, *self.footer)]
        columns = [
            _on_points(column) if side == "r" else column
            for side, column in zip(self.alignments, zip(*rows))
        ]
        grid = [tuple(map(_one_line, self.header))] * bool(self.header) + list(zip(*columns))
        widths = [max(map(len, column)) for column in zip(*grid)]
        lines = [
            "  ".join(
                cell.ljust(width) if side == "l" else cell.rjust(width)
                for cell, width, side in zip(row, widths, self.alignments)
            ).rstrip()
            for row in grid
        ]
        rule = "-" * max(map(len, lines))
        if self.footer:
            lines.insert(-len(self.footer), rule)
        if self.header:
            lines.insert(1, rule)
        return "\n".join([_one_line(self.title)] * bool(self.title) + lines)

    def markdown(self) -> str:
        """A pipe table."""
        header = self.header or [""] * len(self.alignments)
        rows = [list(map(_as_markdown, row)) for row in (header, *self.rows, *self.footer)]
        rows.insert(1, [":--" if side == "l" else "--:" for side in self.alignments])
        title = f"**{_as_markdown(self.title)}**\n\n" if self.title else ""
        return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def latex(self) -> str:
        """A tabular environment that needs no package."""
        lines = [rf"\begin{{tabular}}{{{self.alignments}}}"]
        if self.title:
            lines.append(
                rf"\multicolumn{{{len(self.alignments)}}}{{l}}{{{_as_latex(self.title)}}} \\"
            )
        for section in self.sections:
            lines += [r"\hline", *(" & ".join(map(_as_latex, row)) + r" \\" for row in section)]
        return "\n".join([*lines, r"\hline", r"\end{tabular}"])

    def html(self) -> str:
        """A table element."""
        lines = ["<table>"]
        if self.title:
            style = "caption-side: top; text-align: left; font-weight: bold"
            lines.append(f'<caption style="{style}">{html.escape(self.title)}</caption>')
        if self.header:
            lines.append(f"<thead>{self._html_row(self.header, 'th')}</thead>")
        lines += ["<tbody>", *(self._html_row(row, "td") for row in self.rows), "</tbody>"]
        if self.footer:
            lines.append('<tfoot style="border-top: 1px solid">')
            lines += [*(self._html_row(row, "td") for row in self.footer), "</tfoot>"]
        return "\n".join([*lines, "</table>"])

    def _html_row(self, row: Row, tag: str) -> str:
        sides = ("left" if side == "l" else "right" for side in self.alignments)
        cells = (
            f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(row, sides)
        )
        return f"<tr>{''.join(cells)}</tr>"


class Report(ABC):
    """A result that shows itself as tables and paragraphs, in a terminal or a notebook."""

    @abstractmethod
    def _blocks(self) -> Sequence[Table | str]:
        """The tables and paragraphs, in order."""

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()

    def to_text(self) -> str:
        """The result as plain text."""
        return "\n\n".join(self._written(Table.text, _wrapped))

    def to_markdown(self) -> str:
        """The result as Markdown with pipe tables."""
        return "\n\n".join(self._written(Table.markdown, _as_markdown))

    def to_latex(self) -> str:
        """The result as a LaTeX fragment that needs no package."""
        return "\n\n".join(self._written(Table.latex, _as_latex))

    def to_html(self) -> str:
        """The result as an HTML fragment."""
        parts = self._written(Table.html, paragraph)
        # These classes keep notebooks from reading text between dollar signs as mathematics.
        return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])

    def _written(self, table: Callable[[Table], str], text: Callable[[str], str]) -> list[str]:
        return [table(each) if isinstance(each, Table) else text(each) for each in self._blocks()]


def paragraph(text: str) -> str:
    """An HTML paragraph."""
    return f"<p>{html.escape(text)}</p>"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)


def _as_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", _one_line(text))


def _as_latex(text: str) -> str:
    return re.sub(r"^-(?=\d|inf)", "$-$", _one_line(text).translate(_LATEX))


def _on_points(cells: Sequence[str]) -> list[str]:
    """Pad the numbers among `cells` on the right, so that their whole parts end together."""
    tails = [len(cell) - m.end() if (m := _WHOLE_PART.match(cell)) else None for cell in cells]
    longest = max((tail for tail in tails if tail is not None), default=0)
    return [
        cell + " " * (0 if tail is None else longest - tail) for cell, tail in zip(cells, tails)
    ]


@attrs.frozen(repr=False)
class Blocks(Report):
    """Any tables and paragraphs."""

    blocks: Sequence[Table | str]

    @classmethod
    def of(cls, report: Report, reword: Callable[[str], str]) -> Blocks:
        """Those of a report, with its paragraphs reworded."""
        return cls([each if isinstance(each, Table) else reword(each) for each in report._blocks()])

    def _blocks(self) -> Sequence[Table | str]:
        return self.blocks
