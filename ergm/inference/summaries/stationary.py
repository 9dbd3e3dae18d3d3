"""The equilibrium of independent dyads, in closed form.

A dyad that forms with probability f and persists with q is tied with f / (f + 1 - q).
"""

import numpy as np
lazy from scipy import optimize

from ergm.inference.problem import Estimate, Problem
from ergm.inference.summaries.moments import Moments, covariance_of, no_process
from ergm.models.design import Design, is_affordable
from ergm.network.network import no_edges
from ergm.numerics import expit
from ergm.runtime.resources import Resources


def has_closed_form(moments: Moments) -> bool:
    """Whether the dyads are independent, and not of too many kinds."""
    terms, space = moments.terms, moments.space
    return terms.dyad_independent and space.dyad_independent and is_affordable(terms, space)


def solve_exactly(problem: Problem, moments: Moments, resources: Resources) -> Estimate:
    """The root of the equations, from a first guess."""
    design = Design.of(moments.terms, moments.space, no_edges(), resources)
    rows, totals, lasting = design.rows, design.totals, moments.lasting[moments.free]
    fixed, points = moments.terms.evaluate(moments.space.fixed_edges), rows[:, moments.free]

    def at(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The residuals, their Jacobian and their covariance."""
        forming, keeping = (
            x.clip(-700, 700) for x in moments.log_odds(rows, problem.at(values).values)
        )
        share, ending = expit(np.logaddexp(0, keeping) - np.logaddexp(0, -forming)), expit(-keeping)
        tied, spread = totals * share, totals * share * (1 - share)
        held, lost = tied @ rows, tied * ending @ rows
        slopes = points * np.where(lasting, 1 - ending[:, None], expit(-forming)[:, None])
        of_held = (points.T * spread) @ slopes
        renewal = (points.T * (tied * ending * (1 - ending))) @ (points * lasting)
        of_lost = (points.T * (spread * ending)) @ slopes - renewal
        sizes = [each[moments.free, None].clip(1e-300) for each in (held, lost)]
        jacobian = np.where(lasting[:, None], of_lost / sizes[1] - of_held / sizes[0], of_held)
        scales = np.where(lasting, 1 / np.sqrt(sizes[0] * sizes[1]).ravel().clip(1e-150), 0)
        means = (points.T * spread) @ points * np.outer(~lasting, ~lasting)
        covariance = means + renewal * np.outer(scales, scales)
        return (
            moments.residuals(held + fixed, lost),
            jacobian * moments.signs[moments.free],
            covariance,
        )

    start = problem.values[problem.free]
    units = np.sqrt(at(start)[2].diagonal()).clip(1e-100)
    tolerances = dict.fromkeys(["ftol", "xtol", "gtol"], 1e-14)
    found = optimize.least_squares(
        lambda x: at(x)[0] / units,
        start,
        lambda x: at(x)[1] / units[:, None],
        x_scale="jac",
        **tolerances,
    )
    _, jacobian, covariance = at(found.x)
    if (
        np.abs(found.fun).max() > 1e-6
        or np.linalg.cond(found.jac / np.abs(found.jac).max(axis=0).clip(1e-300)) > 1e7
    ):
        raise no_process(moments, found.fun)
    method = "the exact equilibrium of the process"
    return Estimate(problem.at(found.x), method, covariance_of(jacobian, covariance))
