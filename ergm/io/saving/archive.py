"""The container of a saved file: a zip of one JSON document and NumPy arrays."""

import json
import math
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import ergm
from ergm.errors import InputError
from ergm.runtime import memory
from ergm.runtime.files import explained, replacing

VERSION = 5
DOCUMENT = "ergm.json"

# Parsed JSON can take this many times its size.
_JSON_GROWTH = 30


def write_archive(
    path: Path, document: dict[str, Any], arrays: Sequence[np.ndarray], version: int
) -> None:
    """Write a document of this version of the format, and the arrays that it refers to."""
    stamp = {"format": "ergm", "version": version, "written_by": ergm.__version__}
    text = json.dumps(stamp | document, allow_nan=False)
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(DOCUMENT, "w", force_zip64=True) as member:
            member.write(text.encode())
        for number, array in enumerate(arrays):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def read_archive(path: Path) -> tuple[dict[str, Any], list[np.ndarray]]:
    """The document and the arrays of a file that this release can read."""
    foreign = InputError(
        f"{path} is not a file that ergm saved, or it is cut short. Use ergm.read_network for "
        "networks, and ergm.load for what fit.save and draws.save wrote."
    )
    with explained(f"{path} cannot be read", "Check the path."):
        file = path.open("rb")
    with file:
        if not zipfile.is_zipfile(file) or DOCUMENT not in zipfile.ZipFile(file).namelist():
            raise foreign
        archive = zipfile.ZipFile(file)
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        size = sum(sizes.values()) + _JSON_GROWTH * sizes[DOCUMENT]
        memory.require(size, f"Loading {path}", "Load it on a machine with more memory.")
        with archive.open(DOCUMENT) as member:
            document = json.loads(member.read(sizes[DOCUMENT]))
        if not isinstance(document, dict) or document.get("format") != "ergm":
            raise foreign
        if document["version"] > VERSION:
            raise InputError(
                f"{path} has version {document['version']} of the format, and this ergm reads "
                f"up to version {VERSION}. Upgrade to ergm {document.get('written_by')} or later."
            )
        count = sum(name.startswith("arrays/") and name.endswith(".npy") for name in sizes)
        return document, [_read_array(archive, f"arrays/{number}.npy") for number in range(count)]


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        # NumPy would take the memory that the header asks for before reading anything.
        if member.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size:
            raise ValueError(f"{name} is not of the size that it states")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
