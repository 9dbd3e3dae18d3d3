"""The files that a command writes: checked before the work, and written whole after it."""

import os
import tempfile
from pathlib import Path
from typing import Any

from ergm.cli.session import Session
from ergm.cli.wording import flag
from ergm.errors import InputError, listing
from ergm.plots.canvas import picture, pyplot
from ergm.runtime.files import explained, replacing

_PICTURES = ".png", ".pdf", ".svg"


def check_destinations(session: Session) -> None:
    """Refuse outputs that cannot be written, or that would destroy an input or each other."""
    outputs = session.given("save", "report", "plot", "graphs", "spells")
    taken = dict.fromkeys(session.inputs, "an input")
    for name, path in outputs.items():
        request = f"{flag(name)} {path}"
        for other, role in taken.items():
            if _same(path, other):
                raise InputError(f"{request} would overwrite {role}. Choose another name.")
        taken[path] = f"the file of {flag(name)}"
        if name == "plot" and path.suffix.lower() not in _PICTURES:
            raise InputError(f"{request} must end in one of {listing(_PICTURES)}.")
        _require_writable(path, request, folder=name == "graphs")
    if outputs.keys() & {"report", "plot"}:
        pyplot().switch_backend("agg")


def write_picture(session: Session, axes: Any) -> None:
    """Write the figure that holds these axes to the file of ``--plot``."""
    path = session.arguments.plot
    write(session, path, picture(axes, path.suffix[1:].lower()))


def write(session: Session, path: Path, contents: bytes) -> None:
    """Write a file so that an interruption leaves the old one, or none."""
    with replacing(path) as file:
        file.write(contents)
    session.say(f"Wrote {path}")


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()


def _require_writable(path: Path, request: str, folder: bool) -> None:
    place = path.resolve()
    if place.exists() and not (place.is_dir() if folder else place.is_file()):
        raise InputError(f"{request} is not a {'folder' if folder else 'file'}. Name another.")
    # Graphs of an earlier, longer run would pass for part of this one.
    if folder and place.exists() and any(place.iterdir()):
        raise InputError(f"{request} is not empty. Name a new or empty folder.")
    if place.exists() and not os.access(place, os.W_OK):
        raise InputError(f"{request} is read-only. Choose another name.")
    with explained(f"{request} cannot be written", f"Check the folder {path.parent}."):
        tempfile.TemporaryFile(dir=place if place.is_dir() else place.parent).close()
