"""A folder that remembers work, so that a job that was killed can resume.

Each piece of work is filed under a digest of all that determines it. A job resumes by starting
again and finding its slow pieces done. So no algorithm has to save its own state, and a
different job can never pick up the wrong piece.
"""

import hashlib
import secrets
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, TypeAlias

import attrs
import numpy as np

import ergm
from ergm.compiling import Struct
from ergm.errors import InputError
from ergm.files import as_path, replacing

Arrays: TypeAlias = dict[str, Any]

#: Work is written down this often while it goes on, and at its end if it took this long.
SECONDS_BETWEEN_SAVES = 5.0
SECONDS_WORTH_SAVING = 0.1
_LARGEST_SHARE_OF_TIME = 0.05


@attrs.frozen
class Checkpoint:
    """The folder. It holds only arrays of numbers."""

    folder: Path

    @classmethod
    def open(cls, given: str | Path) -> Self:
        """Use the folder that the user named, and make it if need be."""
        folder = as_path(given)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder} cannot be the checkpoint's folder: {error.strerror}. Choose another."
            ) from error
        checkpoint = cls(folder)
        checkpoint.seed()  # Fail now if nothing can be written there.
        return checkpoint

    def seed(self) -> int:
        """The seed of jobs that were given none: random, but the same each time."""
        if not (path := self.folder / "seed.npz").exists():
            _write(path, {"seed": secrets.randbelow(2**53)})
        return int(_read(path)["seed"])

    def journal(self, *causes: Any) -> "Journal":
        """The record of the work that `causes` determine."""
        digest = hashlib.sha256()
        _feed(digest, [ergm.__version__, causes])
        return Journal(self.folder, digest.hexdigest()[:32])


class Journal:
    """The results of one piece of work so far, and the state from which it goes on."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name, self._count = folder, name, 0
        self._saved_at, self._pause = time.monotonic(), SECONDS_BETWEEN_SAVES

    def read(self) -> tuple[Arrays, list[Arrays]] | None:
        """The last state and all results up to it, if any were written."""
        if not self._path("state").exists():
            return None
        state = _read(self._path("state"))
        self._count = int(state.pop("results"))
        return state, [_read(self._path(number)) for number in range(self._count)]

    def is_due(self, finished: bool) -> bool:
        """Whether enough work is unsaved to be worth writing."""
        unsaved = time.monotonic() - self._saved_at
        return unsaved >= (SECONDS_WORTH_SAVING if finished else self._pause)

    def write(self, state: Arrays, results: Arrays) -> None:
        """Add the latest results. They count once the state after them is written too."""
        start = time.monotonic()
        _write(self._path(self._count), results)
        self._count += 1
        _write(self._path("state"), state | {"results": self._count})
        self._saved_at = time.monotonic()
        self._pause = max(SECONDS_BETWEEN_SAVES, (self._saved_at - start) / _LARGEST_SHARE_OF_TIME)

    def _path(self, part: int | str) -> Path:
        return self._folder / f"{self._name}-{part}.npz"


def _write(path: Path, arrays: Arrays) -> None:
    with replacing(path) as file:
        np.savez(file, **arrays)


def _read(path: Path) -> Arrays:
    try:
        with path.open("rb") as file:
            return dict(np.load(file, allow_pickle=False))
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"The checkpoint's file {path} is missing or damaged. Delete the folder to start anew."
        ) from error


def _feed(digest: Any, item: Any) -> None:
    """Add the values in `item` to the digest, leaving out addresses."""
    if isinstance(item, np.ndarray | np.generic | int | float):
        array = np.asarray(item)
        digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    elif isinstance(item, Struct):
        _feed(digest, [item.numbers(), list(item.arrays())])
    elif isinstance(item, Mapping):
        _feed(digest, sorted(item.items(), key=lambda pair: repr(pair[0])))
    elif isinstance(item, list | tuple):
        digest.update(f"[{len(item)}]".encode())
        for each in item:
            _feed(digest, each)
    elif attrs.has(type(item)):
        _feed(digest, [type(item).__name__, attrs.astuple(item, recurse=False)])
    elif hasattr(item, "__dict__") and not isinstance(item, type):
        _feed(digest, [getattr(item, "__qualname__", type(item).__name__), vars(item)])
    else:
        digest.update(repr(item).encode())
