"""Text files and workbooks as grids of text."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from ergm import memory
from ergm.errors import InputError, TooLargeError, listing, suggestion
from ergm.io.options import MAX_CELLS, Options, read_bytes, read_text, require_unpacked_size
from ergm.network.convert import repeats

#: Titles, headers and the separator are looked for in this many rows.
TOP_ROWS = 100

ID_NAMES = ("id", "nodeid", "node", "vertexid", "vertex", "vertexnames", "name", "label")

_COMMENT = re.compile(r"\n[#%]+(?: .*)?$", re.MULTILINE)
_FILLED_LINE = re.compile(r"^.*\S.*", re.MULTILINE)
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?$', re.MULTILINE)


def plain(name: object) -> str:
    """A heading without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name).casefold())


@attrs.frozen(eq=False)
class Sheet:
    """The rows and columns of a file that are not blank.

    Attributes
    ----------
    cells
        Text without surrounding spaces.
    rows
        The number that each row has in the file, from 1.
    separator
        None for a workbook.
    """

    path: Path
    cells: np.ndarray
    rows: np.ndarray
    separator: str | None

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Any) -> Self:
        return attrs.evolve(self, cells=self.cells[rows], rows=self.rows[rows])

    def error(self, index: Any, message: str) -> InputError:
        """An error that names the file and the row at `index`."""
        return InputError(f"{self.path}, row {self.rows[index]}: {message}")

    def starting(self, index: int) -> Self:
        """The rows from `index` on, less the columns that only earlier rows filled."""
        if index == 0:
            return self
        rest = self[index:]
        return attrs.evolve(rest, cells=rest.cells[:, (rest.cells != "").any(axis=0)])

    def title_count(self) -> int:
        """How many rows at the top hold a single cell."""
        wide = (self.cells[:TOP_ROWS] != "").sum(axis=1) > 1
        return int(wide.argmax())

    def lacks_corner(self) -> bool:
        """Whether the first row is one cell short, as R's write.table leaves it."""
        last = self.cells[:, -1]
        aligned = self.separator in (",", ";", None)
        return not aligned and len(self) > 1 and last[0] == "" and all(last[1:])

    def split_header(self) -> tuple[list[str], Self]:
        """The headings, and the rows below them less any repeats of the header."""
        names, body = self.cells[0].tolist(), self[1:]
        if self.lacks_corner() and body.cells[:, 0].tolist() == numbering(len(body)):
            names = ["", *names[:-1]]
        for column, name in enumerate(names):
            if column and not name:
                index = (body.cells[:, column] != "").argmax()
                raise body.error(
                    index,
                    f"{body.cells[index, column]!r} is in a column with no heading. Name the "
                    "column, or put quotes around values that hold the separator.",
                )
        if repeated := repeats(names):
            raise self.error(0, f"several columns are headed {listing(repeated)}. Rename them.")
        differs = (body.cells != self.cells[0]).any(axis=1)
        return names, body if differs.all() else body[differs]

    def column(self, names: Sequence[str], wanted: str | int, option: str) -> int:
        """The position of the column that an option gives by heading or by position."""
        for spelling in (str, plain):
            if isinstance(wanted, str) and spelling(wanted) in map(spelling, names):
                return list(map(spelling, names)).index(spelling(wanted))
        if str(wanted).isdecimal() and int(wanted) < len(names):
            return int(wanted)
        raise InputError(
            f"{self.path} has no column for {option}={wanted!r}.{suggestion(wanted, names)} "
            f"Give one of {listing(names, 10)}, or a position from 0."
        )


def numbering(count: int, stem: str = "") -> list[str]:
    """Labels that count from 1."""
    return [f"{stem}{number}" for number in range(1, count + 1)]


def read_sheet(path: Path, options: Options, sheet: str | None, role: str) -> Sheet:
    """Read a text file or a sheet of a workbook. `role` is "edges" or "nodes"."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".rds", ".rda", ".rdata", ".gz", ".zip"):
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as .xlsx or .csv.")
    if suffix in (".xlsx", ".xlsm"):
        return _grid(path, _workbook_rows(path, sheet, role), None)
    if sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}. Leave it out.")
    text = unicodedata.normalize("NFC", read_text(path, options.encoding))
    text = _COMMENT.sub("\n", "\n" + text)[1:]
    separator = options.separator
    if hint := _SEPARATOR_HINT.match(text):
        text, separator = text[hint.end() :], separator or hint[1]
    separator = separator or _find_separator(path, text, role)
    return _grid(path, _text_rows(path, text, separator), separator)


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _text_rows(path: Path, text: str, separator: str) -> Iterator[list[str]]:
    way_out = 'Check that every opening quote (") has a closing one.'
    row: list[str] = []
    try:
        for row in _split(io.StringIO(text + "\n\n"), separator):
            yield row
    except csv.Error as error:
        raise InputError(f"{path} cannot be split into cells: {error}. {way_out}") from error
    if row:  # The blank line that was added fell inside a cell.
        raise InputError(f"{path}: the cell {row[-1][:20]!r}... never ends. {way_out}")


def _find_separator(path: Path, text: str, role: str) -> str:
    """The separator that splits the most lines into equally many cells."""
    lines = [line[0][:100_000] for line in islice(_FILLED_LINE.finditer(text), TOP_ROWS)]

    def agreement(separator: str) -> int:
        widths = Counter(len(next(_split([line], separator), [])) for line in lines)
        return max((count for width, count in widths.items() if width > 1), default=0)

    def holding(pattern: str) -> int:
        return sum(bool(re.search(pattern, line)) for line in lines)

    best = max("\t;,|", key=agreement)
    if role == "nodes" and any(plain(line) in ID_NAMES and best not in line for line in lines):
        return best if 2 * agreement(best) > len(lines) else "\t"
    # A comma between digits may be a decimal comma, and a tab may be mere white space.
    if 2 * holding(r"[;|]|(?<!\d),|,(?!\d)") >= len(lines) or agreement(" ") < agreement(best):
        return best
    if best == "\t" and 2 * agreement(best) > len(lines):
        return best
    if agreement(" ") == agreement(best) > 0 and best == ",":
        raise InputError(
            f"{path}: {lines[-1].strip()[:40]!r} can be split at commas or at spaces. "
            "Pass separator=',' or separator=' '."
        )
    return " " if agreement(" ") > agreement(best) else best


def _workbook_rows(path: Path, name: str | None, role: str) -> Iterator[list[str]]:
    import openpyxl

    data = io.BytesIO(read_bytes(path))
    try:
        require_unpacked_size(path, zipfile.ZipFile(data))
        with warnings.catch_warnings(action="ignore"):  # They concern styles and the like.
            book = openpyxl.load_workbook(data, read_only=True, data_only=True, keep_links=False)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs state a wrong size.
            for row in _choose_sheet(path, book.worksheets, name, role).values:
                yield [_cell_text(value) for value in row]
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for damage.
        raise InputError(
            f"{path} is not a readable workbook ({error}). Save it again as .xlsx or .csv."
        ) from error


def _choose_sheet(path: Path, sheets: list[Any], name: str | None, role: str) -> Any:
    for sheet in sheets:
        if plain(sheet.title) == plain(role if name is None else name):
            return sheet
    filled = [sheet for sheet in sheets if any(map(any, islice(sheet.values, TOP_ROWS)))]
    if name is None and len(filled) < 2:
        return (filled or sheets)[0]
    option = "nodes_sheet" if role == "nodes" else "sheet"
    titles = [sheet.title for sheet in filled or sheets]
    raise InputError(
        f"{path} has the sheets {listing(titles, 10)}. Say which holds the {role}, as in "
        f"{option}={titles[0]!r}."
    )


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unicodedata.normalize("NFC", str(value))


def _grid(path: Path, rows: Iterable[list[str]], separator: str | None) -> Sheet:
    flat: list[str] = []
    lengths: list[int] = []
    for row in rows:
        flat += row
        lengths.append(len(row))
        if len(flat) + len(lengths) > MAX_CELLS:
            _require_cells(path, len(flat) + len(lengths))
    widths = np.array(lengths, int)
    numbers = np.flatnonzero(widths)
    width = int(widths.max(initial=0))
    _require_cells(path, len(numbers) * width)
    cells = np.fromiter(map(str.strip, flat), object, len(flat))
    if cells.size < len(numbers) * width:
        listed, cells = cells, np.full((len(numbers), width), "", object)
        cells[np.arange(width) < widths[numbers, None]] = listed
    cells = cells.reshape(len(numbers), width)
    filled = cells.astype(bool)
    if not filled.any():
        raise InputError(f"{path} is empty. Check that it is the right file.")
    used, columns = filled.any(axis=1), filled.any(axis=0)
    if not (used.all() and columns.all()):
        cells = cells[np.ix_(used, columns)]
    return Sheet(path, cells, numbers[used] + 1, separator)


def _require_cells(path: Path, count: int) -> None:
    way_out = "Save only the table, and a large network as an edge list."
    if count > MAX_CELLS:
        raise TooLargeError(f"{path} has more than {MAX_CELLS:,} cells, the limit. {way_out}")
    memory.require(32 * count, f"The {count:,} cells of {path}", way_out)
