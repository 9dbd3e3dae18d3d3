"""Saving and loading fits and draws."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ergm.errors import ErgmError, InputError
from ergm.files import as_path
from ergm.inference.fit import Fit
from ergm.io.archive import read_archive, write_archive
from ergm.io.draw_records import read_draws, write_draws
from ergm.io.encoding import Decoder, Encoder
from ergm.io.fit_records import read_fit, write_fit
from ergm.models.specification import as_constraints
from ergm.network.constraints import Constraint
from ergm.samplers.draws import Draws
from ergm.statistics.base import Statistic
from ergm.statistics.vocabulary import as_statistics


def save(result: Fit | Draws, path: str | Path) -> None:
    """Write a fit or draws to one file. If that fails, an older file there stays whole."""
    encoder = Encoder()
    if isinstance(result, Fit):
        document = {"fit": write_fit(encoder, result)}
    else:
        document = {"draws": write_draws(encoder, result)}
    write_archive(as_path(path), document, encoder.arrays)


def load(
    path: str | Path,
    *,
    statistics: Sequence[Statistic] = (),
    constraints: Sequence[Constraint] = (),
) -> Any:
    """Read what `Fit.save` or `Draws.save` wrote. No code in the file can run.

    Parameters
    ----------
    path
        The file.
    statistics, constraints
        Those of the model that you defined yourself, since a file holds only their names.

    Returns
    -------
    Fit or Draws
    """
    path = as_path(path)
    supplied = [*(as_statistics(statistics) if statistics else ()), *as_constraints(constraints)]
    try:
        document, arrays = read_archive(path)
        decoder = Decoder(arrays, supplied)
        if "fit" in document:
            return read_fit(decoder, document["fit"])
        return read_draws(decoder, document["draws"])
    except ErgmError:
        raise
    except Exception as error:  # Damage can surface in zipfile, zlib, json, NumPy or a record.
        raise InputError(
            f"{path} is damaged ({type(error).__name__}: {error}). Use another copy, or save it "
            "again."
        ) from error
