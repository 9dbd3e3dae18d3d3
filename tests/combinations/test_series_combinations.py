"""Where features meet over time. benchmarks/combinations.py --series runs many more."""

import attrs
import numpy as np
import pytest
from comparisons import LEVEL
from hypothesis import Phase, given, settings
from tiny_series import (
    SeriesCase,
    Term,
    compare_series_fit,
    compare_transitions,
    evolved_codes,
    first_model,
    later_p_value,
    series_cases,
    wave_p_value,
)

import ergm

NO_SHRINKING = Phase.explicit, Phase.generate


@settings(max_examples=6, phases=NO_SHRINKING)
@given(series_cases())
def test_transitions_match_enumeration(case):
    assert compare_transitions(case) == "drawn"


@settings(max_examples=8, phases=NO_SHRINKING)
@given(series_cases())
def test_estimates_from_series_match_enumeration(case):
    assert compare_series_fit(case)


@pytest.mark.parametrize(
    "case",
    [
        SeriesCase("directed", (Term("Change", "ttriple"),), seed=3),
        SeriesCase("directed", (Term("Cross", "ttriple"), Term("Form", "nodematch('g')")), seed=2),
    ],
)
def test_the_chain_suits_later_waves_of_another_shape(case):
    assert compare_transitions(case) == "drawn"


def test_no_tie_outlives_an_infinite_coefficient():
    terms = Term("Persist", "idegree(1)"), Term("Persist", "edges", offset=-np.inf)
    case = SeriesCase("directed", terms, seed=4028, features=("bound",))
    runs = evolved_codes(case, ergm.evolve(first_model(case), 20, 300, rng=1))
    assert runs.any() and not (runs[:, 1:] & runs[:, :-1]).any()


def test_a_statistic_that_an_infinity_fixes_gets_no_infinity_itself():
    terms = Term("Cross", "idegree(1)", True), Term("Persist", "ttriple"), Term("Cross", "edges")
    case = SeriesCase("directed", terms, seed=1, waves=2, features=("fixed", "leaver"))
    assert compare_series_fit(case) == "NoEstimateError"


def test_steps_of_another_model_are_told_apart():
    terms = Term("Form", "edges"), Term("Persist", "triangle"), Term("Change", "edges", offset=-0.6)
    case = SeriesCase("undirected", terms, seed=3)
    other = attrs.evolve(case, terms=(*terms[:2], Term("Change", "edges", offset=-0.1)))
    runs = evolved_codes(case, ergm.evolve(first_model(case), 3, 500, rng=1))
    assert wave_p_value(runs[:, 1], case.law(case.codes[0])) > LEVEL
    assert wave_p_value(runs[:, 1], other.law(case.codes[0])) < LEVEL
    assert later_p_value(case, runs[:150]) > LEVEL > later_p_value(other, runs[:150])
