"""What the user can say about a network's files, and the limits on those files."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import attrs

from ergm.errors import InputError, TooLargeError, one_of

MAX_FILE_BYTES = 2**30
MAX_CELLS = 10**8
MAX_FILE_NODES = 10**7

NA_WORDS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")


def _encoding(name: str | None) -> str:
    return name or "utf-8"


def _words(given: Iterable[str]) -> frozenset[str]:
    return frozenset([given] if isinstance(given, str) else given)


@attrs.frozen
class Options:
    """The keyword arguments of `read_network`, which describes them."""

    directed: bool | None = None
    two_mode: bool | None = None
    layout: str | None = None
    header: bool | None = None
    source: str | int | None = None
    target: str | int | None = None
    weight: str | int | bool | None = None
    node_id: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = attrs.field(default=None, converter=_encoding)
    na: frozenset[str] = attrs.field(default=NA_WORDS, converter=_words)
    drop_loops: bool = False

    def __attrs_post_init__(self) -> None:
        for name in ("directed", "two_mode", "header"):
            if (value := getattr(self, name)) not in (None, True, False):
                raise InputError(f"{name} must be True, False or None, not {value!r}.")
        for name, choices in ("layout", ("edges", "matrix")), ("decimal", ".,"):
            if getattr(self, name) is not None:
                one_of(getattr(self, name), name, choices)
        if self.separator is not None and (
            not isinstance(self.separator, str) or len(self.separator) != 1
        ):
            raise InputError(f"separator must be one character, not {self.separator!r}.")
        if (self.source is None) != (self.target is None):
            raise InputError("Give both source= and target=, or neither.")
        if self.directed and self.two_mode:
            raise InputError("Two-mode networks are undirected. Leave out directed=True.")


def read_bytes(path: Path) -> bytes:
    """The contents of a file that is within the limit."""
    try:
        _require_size(path, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read() if path.is_file() else file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    _require_size(path, len(data))
    return data


def read_text(path: Path, encoding: str) -> str:
    """The decoded contents of a file, with its lines ended by newlines."""
    way_out = "Pass encoding='cp1252' for Western Windows, or encoding='utf-16' for Unicode Text."
    try:
        text = read_bytes(path).decode(encoding)
    except UnicodeError as error:
        raise InputError(f"{path} is not {encoding} text ({error}). {way_out}") from error
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. {way_out}") from error
    if "\0" in text:
        raise InputError(f"{path} is not {encoding} text: it holds zero bytes. {way_out}")
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def require_unpacked_size(path: Path, archive: zipfile.ZipFile) -> None:
    """Refuse an archive that unpacks past the limit. `zipfile` holds it to its stated sizes."""
    _require_size(path, sum(member.file_size for member in archive.infolist()))


def _require_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLargeError(
            f"{path} holds {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. Read it with "
            "pandas or NetworkX, and pass the graph."
        )
