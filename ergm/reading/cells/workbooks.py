"""A worksheet of an Excel or OpenDocument workbook as a sheet."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring

import numpy as np
lazy import python_calamine

from ergm.errors import InputError, listing
from ergm.reading.cells.files import read_bytes, require_cells, require_size
from ergm.reading.cells.sheets import Sheet, plain
from ergm.reading.options import SeveralParts
from ergm.spelling import visible

SUFFIXES = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"

_FORMULA = rb'<c r="(\w+)"(?![^>]*"str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)'
# Libraries that write formulas leave their values out, or write 0 and ask for a calculation.
_NO_VALUE = re.compile(_FORMULA + rb"(?:<v */>|<v></v>|</c>)")
_PLACEHOLDER = re.compile(_FORMULA + rb"<v>0</v>")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, zipfile.ZipFile | None]]:
    data = io.BytesIO(read_bytes(path))
    try:
        archive = zipfile.ZipFile(data) if zipfile.is_zipfile(data) else None
        if archive:  # It is held to the sizes that it states.
            require_size(path, sum(member.file_size for member in archive.infolist()))
        data.seek(0)
        yield python_calamine.load_workbook(data), archive
    except InputError:
        raise
    except Exception as error:  # Damage raises errors of many kinds.
        raise InputError(
            f"{path} is not a readable workbook ({error}). Save it again as .xlsx or .csv."
        ) from error


def has_sheet_of_nodes(path: Path) -> bool:
    """Whether a workbook has a sheet that is named so, beside others."""
    with _opened(path) as (book, _):
        return len(book.sheet_names) > 1 and "nodes" in map(plain, book.sheet_names)


def read_workbook(path: Path, name: str | None, role: str) -> Sheet:
    """The worksheet with this name; or else the one named as its `role`, or the only one."""
    with _opened(path) as (book, archive):
        sheet = _choose(path, book, name, role)
        if archive and "xl/workbook.xml" in archive.namelist():
            _refuse_uncomputed_formulas(path, archive, sheet.name)
        require_cells(path, sheet.height * sheet.width)
        rows = sheet.to_python(preserve_errors=True)
    cells = np.fromiter(map(_text, chain.from_iterable(rows)), object)
    numbers = np.arange(1, len(rows) + 1) + (sheet.start or (0, 0))[0]
    return Sheet(str(path), cells.reshape(len(rows), sheet.width), numbers).trimmed()


def choose_sheet(path: Path, names: list[str], name: str | None, role: str) -> str:
    """Which of the sheets or objects in a file to read."""
    for spelling in (str, plain):
        for each in names:
            if spelling(each) == spelling(role if name is None else name):
                return each
    if name is None and len(names) == 1:
        return names[0]
    if not names:
        raise InputError(
            f"{path} holds no table, matrix or network. Check that it is the right file."
        )
    option = "nodes_sheet" if role == "nodes" else "sheet"
    raise SeveralParts(
        f"{path} holds {listing(names, 10)}. Say which has the {role}, as in "
        f"{option}={names[0]!r}.",
        option,
        names,
    )


def _choose(path: Path, book: Any, name: str | None, role: str) -> Any:
    def load(title: str) -> Any:
        return book.get_sheet_by_name(title, load_merged_cells=False)

    titles = book.sheet_names
    if name is None and len(titles) > 1 and plain(role) not in map(plain, titles):
        titles = [title for title in titles if load(title).height]
    return load(choose_sheet(path, titles, name, role))


def _refuse_uncomputed_formulas(path: Path, archive: zipfile.ZipFile, title: str) -> None:
    """Calamine gives such cells as blank or 0."""
    book = archive.read("xl/workbook.xml")
    entry = next(e for e in fromstring(book).iterfind(".//{*}sheet") if e.get("name") == title)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    xml = archive.read(posixpath.join("/xl", target)[1:])
    patterns = [_NO_VALUE, _PLACEHOLDER] if b'fullCalcOnLoad="1"' in book else [_NO_VALUE]
    for pattern in patterns if b"<f" in xml else []:
        if found := pattern.search(xml):
            raise InputError(
                f"{path}: the cell {found[1].decode()} holds a formula that has never been "
                "computed. Open the workbook in a spreadsheet program, and save it again."
            )


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value) if value.is_integer() else value)
    return visible(str(getattr(value, "value", value))).strip()
