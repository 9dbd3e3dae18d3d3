"""Fits as records of the saved format."""

from ergm.inference.bayes.posterior import Posterior
from ergm.inference.bayes.prior import Gaussian
from ergm.inference.fit import Fit
from ergm.inference.problem import Deferred, Estimate, LogValue, Problem
from ergm.io.encoding import Decoder, Encoder
from ergm.io.model_records import (
    Record,
    read_array,
    read_specification,
    require,
    write_specification,
)


def write_fit(encoder: Encoder, fit: Fit) -> Record:
    """The record of a fit."""
    estimate, problem = fit.estimate, fit.estimate.problem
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
    }
    if isinstance(estimate.log_likelihood, Deferred) and likelihood is None:
        fields["likelihood_seed"] = str(estimate.log_likelihood.seed)
    if isinstance(fit, Posterior):
        fields |= {"prior_mean": fit.prior.mean, "prior_covariance": fit.prior.covariance}
    specification = write_specification(encoder, fit.specification)
    return {"specification": specification} | {k: encoder.encode(v) for k, v in fields.items()}


def read_fit(decoder: Decoder, record: Record) -> Fit:
    """The fit of a record."""
    specification = read_specification(decoder, record["specification"])
    count = len(specification.names)
    problem = Problem(
        specification,
        values=read_array(decoder, record, "coefficients", float, count),
        free=read_array(decoder, record, "free", bool, count),
        offsets=read_array(decoder, record, "offsets", bool, count),
        notes=tuple(map(str, record["notes"])),
    )
    free = int(problem.free.sum())
    known = decoder.decode(record["log_likelihood"])
    likelihood = known and LogValue(*map(float, known))
    if "likelihood_seed" in record:
        likelihood = Deferred(int(record["likelihood_seed"]))
    time = decoder.decode(record["autocorrelation_time"])
    estimate = Estimate(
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
    if "prior_mean" not in record:
        return Fit(estimate)
    require(estimate.trace is not None and estimate.trace.shape[2] == free, "posterior draws")
    mean = read_array(decoder, record, "prior_mean", float, free)
    covariance = read_array(decoder, record, "prior_covariance", float, free, free)
    return Posterior(estimate, Gaussian(mean, covariance))
