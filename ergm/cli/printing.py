"""Results on standard output, as text, JSON or CSV."""

import csv
import json
import math
import numbers
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ergm.cli.session import Session
from ergm.cli.wording import printable
from ergm.reporting.tables import Blocks

Record = Mapping[str, Any]


def show(session: Session, text: Blocks, rows: Sequence[Record], document: Record) -> None:
    """Print `text`, or `rows` as CSV, or `document` as JSON."""
    try:
        if session.arguments.format == "json":
            whole = {**document, "warnings": session.warnings}
            print(json.dumps(_for_json(whole), indent=2, allow_nan=False))
        elif session.arguments.format == "csv":
            write_csv(sys.stdout, list(rows[0]), rows)
            # A CSV file has no place for them, and they must not be lost.
            for note in document.get("notes", ()):
                if note not in session.warnings:
                    session.complain(f"note: {note}")
        else:
            print(printable(text.to_text()))
        sys.stdout.flush()
    except BrokenPipeError:
        session.pipe_closed = True  # The files that were asked for are still written.


def write_csv(file: Any, header: Sequence[str], rows: Sequence[Record]) -> None:
    """Write rows so that a spreadsheet reads numbers as numbers and text as text."""
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_for_csv, header))
    writer.writerows(map(_for_csv, row.values()) for row in rows)


def _plain(number: Any) -> int | float:
    if isinstance(number, numbers.Integral):
        return int(number)
    return int(number) if float(number).is_integer() and abs(number) < 2**53 else float(number)


def _for_json(value: Any) -> Any:
    """JSON has no infinity or NaN, so they become strings that parse as numbers, and null."""
    if isinstance(value, Mapping):
        return {str(key): _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        return value
    if math.isinf(value):
        return "-Infinity" if value < 0 else "Infinity"
    return None if math.isnan(value) else _plain(value)


def _for_csv(value: Any) -> Any:
    """A number, or text that a spreadsheet will not run as a formula."""
    if value is None or isinstance(value, bool):
        return value if value is None else str(value).upper()
    if isinstance(value, numbers.Real):
        return None if math.isnan(value) else _plain(value)
    text = printable(str(value))
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
