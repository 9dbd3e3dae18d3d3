"""Estimates as records of the saved format."""

from pathlib import Path

import numpy as np

from ergm.inference.history import SearchLog
from ergm.inference.problem import Deferred, Estimate, Problem
from ergm.inference.summaries.records import read_observation, write_summaries
from ergm.io.saving.archive import write_archive
from ergm.io.saving.encoding import Decoder, Encoder
from ergm.io.saving.model_records import (
    Record,
    read_array,
    read_specification,
    require,
    write_specification,
)
from ergm.numerics import LogValue


def save_estimate(path: Path, estimate: Estimate, **more: np.ndarray) -> None:
    """Write an estimate, and `more` arrays beside it, to one file."""
    encoder, problem = Encoder(), estimate.problem
    likelihood, time = estimate.known_likelihood, estimate.autocorrelation_time
    fields = {
        "method": estimate.method,
        "coefficients": problem.values,
        "free": problem.free,
        "offsets": problem.offsets,
        "covariance": estimate.covariance,
        "naive": bool(estimate.naive),
        "log_likelihood": likelihood and [float(likelihood.value), float(likelihood.se)],
        "monte_carlo_errors": estimate.monte_carlo_errors,
        "trace": estimate.trace,
        "autocorrelation_time": None if time is None else float(time),
        "degeneracy": estimate.degeneracy,
        "notes": list(problem.notes),
        "uninformed": sorted(map(int, problem.uninformed)),
        "history": problem.log.rounds,
        **more,
    }
    if isinstance(estimate.log_likelihood, Deferred):
        fields["likelihood_seed"] = str(estimate.log_likelihood.seed)
    record = {"specification": write_specification(encoder, problem.specification)}
    record |= write_summaries(encoder, problem.observation)
    record |= {key: encoder.encode(value) for key, value in fields.items()}
    write_archive(path, {"fit": record}, encoder.arrays, encoder.version)


def read_estimate(decoder: Decoder, record: Record) -> Estimate:
    """The estimate of a record."""
    specification = read_specification(decoder, record["specification"])
    count = len(specification.names)
    problem = Problem(
        specification,
        values=read_array(decoder, record, "coefficients", float, count),
        free=read_array(decoder, record, "free", bool, count),
        offsets=read_array(decoder, record, "offsets", bool, count),
        observation=read_observation(decoder, record, specification),
        notes=tuple(map(str, record["notes"])),
        log=SearchLog(rounds=decoder.decode(record.get("history", []))),
        uninformed=frozenset(record.get("uninformed", [])),
    )
    require(problem.uninformed <= set(np.flatnonzero(~problem.free).tolist()), "coefficients")
    require(all(len(row) == 3 + count for row in problem.log.rounds), "history")
    free = int(problem.free.sum())
    known = decoder.decode(record["log_likelihood"])
    likelihood = known and LogValue(*map(float, known))
    if "likelihood_seed" in record:
        likelihood = Deferred(int(record["likelihood_seed"]))
    time = decoder.decode(record["autocorrelation_time"])
    return Estimate(
        problem,
        method=str(record["method"]),
        covariance=read_array(decoder, record, "covariance", float, free, free),
        naive=bool(record["naive"]),
        log_likelihood=likelihood,
        monte_carlo_errors=read_array(
            decoder, record, "monte_carlo_errors", float, free, optional=True
        ),
        trace=read_array(decoder, record, "trace", float, None, None, None, optional=True),
        autocorrelation_time=None if time is None else float(time),
        degeneracy=record["degeneracy"],
    )
