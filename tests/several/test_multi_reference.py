"""Many networks and layers, beside the values of R's ergm.multi."""

import numpy as np
import pytest
import reference

import ergm


def data_of(case):
    if "layers" in case:
        return ergm.Layers({name: reference.network(x) for name, x in case["layers"].items()})
    return [reference.network(name) for name in case["networks"]]


@pytest.mark.parametrize("case", reference.cases("multi", "statistics"))
def test_statistics_agree_with_r(case):
    found = ergm.summary(data := data_of(case), case["formula"])
    found = found if "layers" in case else found.sum()
    assert list(found.index) == case["names"]
    assert found.to_numpy() == pytest.approx(case["values"], rel=1e-10)
    terms = ergm.GeneralModel(data, case["formula"], np.zeros(len(found))).terms
    assert list(terms.names) == case["names"]
    assert terms.observed == pytest.approx(case["values"], rel=1e-10)


@pytest.mark.parametrize("case", reference.cases("multi", "fits"))
def test_fits_agree_with_r(case):
    fit = ergm.fit(data_of(case), case["formula"], rng=1)
    assert list(fit.coefficients.index) == case["names"]
    gaps = (fit.coefficients - case["coef"]) / case["se"]
    assert np.abs(gaps).max() < (1e-5 if case["exact"] else 0.15)
    assert list(fit.standard_errors) == pytest.approx(case["se"], 1e-3 if case["exact"] else 0.08)
    assert fit.log_likelihood == pytest.approx(case["loglik"], abs=1e-6 if case["exact"] else 0.5)
