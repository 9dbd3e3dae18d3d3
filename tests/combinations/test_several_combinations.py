"""Where `N` and layers meet the other features, by chains and by lists of all graphs."""

import attrs
import pytest
from comparisons import LEVEL, compare_draws, compare_fit, model_of, p_value
from hypothesis import Phase, given, settings
from tiny_several import SeveralCase, Wrapped, cases

import ergm

NO_SHRINKING = Phase.explicit, Phase.generate


@settings(max_examples=8, phases=NO_SHRINKING)
@given(cases())
def test_chains_match_brute_force(case):
    assert compare_draws(case) == "drawn"
    assert compare_fit(case)


@settings(max_examples=12, phases=NO_SHRINKING)
@given(cases(listed=True))
def test_lists_match_brute_force(case):
    assert compare_draws(case) == "drawn"
    assert compare_fit(case)


@pytest.mark.parametrize("listed", [False, True])
def test_draws_under_another_logic_are_told_apart(listed):
    terms = Wrapped("edges", -0.5), Wrapped("edges", 1, by_layer="L(~{}, ~p & q)")
    case = SeveralCase("undirected", (4, 4), terms, (), 0, 1, 2, listed=listed)
    draws = ergm.sample(model_of(case), 2000, sampler=None if listed else ergm.Metropolis(), rng=1)
    assert p_value(case, draws, case.truth) > LEVEL
    assert p_value(attrs.evolve(case), draws, case.truth * [1, 0.5]) < LEVEL
