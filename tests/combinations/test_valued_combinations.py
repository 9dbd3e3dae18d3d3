"""Where features meet on valued ties. benchmarks/combinations.py --valued runs many more."""

from hypothesis import Phase, given, settings
from tiny_valued_models import (
    LEVEL,
    ValuedCase,
    compare_valued_draws,
    compare_valued_fit,
    valued_cases,
    valued_model_of,
    valued_p_value,
)

import ergm

NO_SHRINKING = Phase.explicit, Phase.generate


@settings(max_examples=12, phases=NO_SHRINKING)
@given(valued_cases())
def test_draws_and_log_partitions_match_brute_force(case):
    assert compare_valued_draws(case) == "drawn"


@settings(max_examples=10, phases=NO_SHRINKING)
@given(valued_cases())
def test_estimates_and_log_likelihoods_match_brute_force(case):
    assert compare_valued_fit(case)


def test_draws_of_another_model_are_told_apart():
    case = ValuedCase("undirected", "Binomial(3)", ("sum", "transitiveweights"), 1, offset=0.3)
    draws = ergm.sample(valued_model_of(case), 2000, rng=1)
    assert valued_p_value(case, draws, case.truth) > LEVEL
    assert valued_p_value(case, draws, case.truth * [1, 0.5]) < LEVEL
