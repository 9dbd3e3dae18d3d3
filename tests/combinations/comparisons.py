"""What ergm must get right about any `tiny_models.Case`, when it may not list the graphs."""

import warnings
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import logsumexp
from tiny_models import FIXING_DYADS

import ergm

LISTING = ["ergm.inference.exact.estimators", "ergm.inference.partition"]
DRAWS = 2000
#: So low that thousands of right cases pass it.
LEVEL = 1e-7
# A likelihood that stays this flat in some direction has no estimate to speak of.
LARGEST_ERROR = 8.0
LARGEST_DECAY_ERROR = 1.0


@contextmanager
def by_monte_carlo(modules=LISTING):
    with ExitStack() as stack:
        for module in modules:
            stack.enter_context(patch(f"{module}.can_list", lambda space: False))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("ignore", ergm.ErgmWarning)  # So small a model often has two modes.
        yield


def model_of(case):
    """The model from which the network was drawn. Pooled networks become one, with blocks."""
    networks, constraints = case.networks, case.constraints
    if hasattr(case, "unlisted"):
        return ergm.GeneralModel(networks, case.formula, case.truth, constraints)
    if len(networks) > 1:
        apart = [(u, v) for u in networks[0] for v in networks[1]]
        if case.kind == "two-mode":
            apart = [(u, v) for u, v in apart if case.modes[u] != case.modes[v]]
        constraints.append(ergm.constraints.FixedDyads(apart + [(v, u) for u, v in apart]))
        networks[0].update(networks[1])
    return ergm.GeneralModel(networks[0], case.formula, case.truth, constraints)


def p_value(case, draws, coefficients):
    """How well the draws follow the law at these coefficients, graph by graph and in the mean."""
    graphs = np.zeros((len(draws), *case.observed.shape))
    for matrix, graph in zip(graphs, draws.compact_graphs):
        matrix[tuple(graph.edges().T)] = 1
    codes, known = case.codes(graphs), case.codes(case.graphs)
    found = np.searchsorted(known, codes).clip(max=len(known) - 1)
    assert (case.graphs[found] == graphs).all(), "a draw breaks the constraints"
    statistics, law = case.weigh(coefficients)[0], case.probabilities(coefficients)
    np.testing.assert_allclose(draws.statistics, statistics[found], atol=1e-7)
    if not law[found].all():
        return 0.0
    order = np.argsort(law, kind="stable")
    # Pool rare graphs, so that every cell expects twenty draws or more.
    cells = (np.unique(np.cumsum(len(draws) * law[order]) // 20, return_inverse=True)[1] - 1).clip(
        0
    )
    counts = np.bincount(cells, np.bincount(found, minlength=len(law))[order])
    expected = np.bincount(cells, len(draws) * law[order])
    # Neighbouring draws may have a correlation of 0.05, which widens every spread a little.
    misfit = np.sum((counts - expected)[expected > 0] ** 2 / expected[expected > 0]) / 1.2
    values = [stats.chi2.sf(misfit, max(len(counts) - 1, 1))]
    for column in statistics.T:
        spread = np.sqrt(law @ (column - law @ column) ** 2 / len(draws))
        gap = abs(column[found].mean() - law @ column) - 3 * np.ptp(column) / len(draws)
        values.append(2 * stats.norm.sf(gap / (1.2 * spread + 1e-9)))
    return min(values)


def compare_draws(case):
    """Draws and log Z at the true coefficients."""
    model = model_of(case)
    sampler = ergm.Metropolis(scan=case.seed % 4 == 1) if case.seed % 2 else None
    options = {"rng": case.seed, "workers": 1, "progress": False}
    with by_monte_carlo(getattr(case, "unlisted", LISTING)):
        assert (
            p_value(case, ergm.sample(model, DRAWS, sampler=sampler, **options), case.truth) > LEVEL
        )
        if set(case.rules) <= FIXING_DYADS:
            found, exact = (
                ergm.log_partition(model, **options),
                logsumexp(case.weigh(case.truth)[1]),
            )
            assert found.value == pytest.approx(exact, abs=6 * found.se + 1e-6), "log Z"
    return "drawn"


def maximum(case, held=None):
    """The highest log-likelihood, and its coefficients and errors if the top is well defined.

    `held` gives values at which some decays stay, by their place among the free coefficients.
    """
    decays = np.array([k == 1 for term in case.terms for k in range(1 + term.curved)])[case.free]

    def loss(values):
        coefficients = case.truth.copy()
        coefficients[case.free] = values
        return -case.log_likelihood(coefficients)

    if not case.free.any():
        return -loss([]), np.empty(0), np.empty(0)
    bounds = [(0, 12) if decay else (-100, 100) for decay in decays]
    for place, value in (held or {}).items():
        bounds[place] = value, value
    options = {"ftol": 1e-13, "gtol": 1e-8}
    starts = [case.truth[case.free], 0.5 * decays]
    best = min(
        (optimize.minimize(loss, x, bounds=bounds, options=options) for x in starts),
        key=lambda r: r.fun,
    )
    steps = 1e-3 * np.eye(len(decays))
    information = [
        [sum(s * t * loss(best.x + s * a + t * b) for s in (1, -1) for t in (1, -1)) for a in steps]
        for b in steps
    ] / np.float64(4e-6)
    if np.linalg.eigvalsh(information).min() < LARGEST_ERROR**-2:
        return -best.fun, None, None
    errors = np.sqrt(np.diag(np.linalg.inv(information)))
    if (errors[decays] > LARGEST_DECAY_ERROR).any() or (best.x[decays] < 0.01).any():
        return -best.fun, None, None
    return -best.fun, best.x, errors


def compare_fit(case):
    """The estimate and its log-likelihood. Returns what kind of answer there was."""
    top, estimate, errors = maximum(case)
    offsets = [term.coefficient for term in case.terms if term.offset] or None
    options = {"rng": case.seed, "workers": 1, "progress": False}
    try:
        with by_monte_carlo(getattr(case, "unlisted", LISTING)):
            fit = ergm.fit(
                case.networks,
                case.formula,
                constraints=case.constraints,
                offsets=offsets,
                **options,
            )
    except ergm.ErgmError as error:
        nothing_to_fit = case.matching.all()
        assert estimate is None or nothing_to_fit, f"the estimate is {estimate} ± {errors}"
        return type(error).__name__
    found = (
        fit.model.coefficients.to_numpy()
        if fit.coefficients.isna().any()
        else fit.coefficients.to_numpy()
    )
    assert estimate is None or fit.coefficients.notna().all(), f"{estimate} can be estimated"
    exact = case.log_likelihood(found)
    decays = fit.coefficients.index.str.endswith(".decay") & fit.standard_errors.isna().to_numpy()
    if decays.any() and estimate is None:
        # A held decay is one that a likelihood-ratio test allows, with the rest at their best.
        assert exact > top - 1.92, f"{found} has log-likelihood {exact}, and the top is {top}"
        top = maximum(case, {k: found[case.free][k] for k in np.flatnonzero(decays[case.free])})[0]
    assert exact > top - 0.1, f"{found} has log-likelihood {exact}, and the top is {top}"
    if estimate is not None:
        gaps = np.abs(found[case.free] - estimate) / errors
        assert (gaps < 0.25).all(), f"{found}, where the estimate is {estimate} ± {errors}"
        if not any(term.curved for term in case.terms):
            np.testing.assert_allclose(fit.standard_errors[case.free], errors, rtol=0.35)
    if not set(case.rules) <= FIXING_DYADS:
        exact += np.log(len(case.matching) / case.matching.sum())
    assert fit.log_likelihood == pytest.approx(exact, abs=6 * fit.log_likelihood_se + 0.01)
    assert p_value(case, fit.simulate(DRAWS // 2, **options), found) > LEVEL, "draws of the fit"
    if np.isinf(found[case.free]).any():
        return "infinite estimate"
    return "weak estimate" if estimate is None else "estimate"
