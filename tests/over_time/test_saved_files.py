"""Files that format version 4 wrote."""

import math
from pathlib import Path

import pytest

import ergm

FOLDER = Path(__file__).parents[1] / "io" / "versions"


@pytest.mark.parametrize(
    ("name", "coefficients", "words"),
    [
        ("series-fit", [-math.log(2), math.log(2)], "1 transition"),
        ("targets", [-math.log(3)], "2.5"),
        ("equilibrium", [-4.109612, math.log(9)], "78"),
        ("survey", [-math.log(4)], "5 egos"),
    ],
)
def test_fits_stay_readable(name, coefficients, words):
    fit = ergm.load(FOLDER / f"{name}-4.ergm")
    assert fit.coefficients.tolist() == pytest.approx(coefficients)
    assert words in str(fit.summary())
    assert len(fit.simulate(3, rng=1)) == 3


def test_draws_of_a_next_wave_stay_readable():
    draws = ergm.load(FOLDER / "wave-draws-4.ergm")
    before = ergm.evolve(draws.model, 1, rng=1).graph(0, 0)
    assert sorted(before.edges) == [(0, 1), (0, 3), (1, 2)]
    kept = [sum(before.has_edge(*tie) for tie in graph.edges) for graph in draws.graphs()]
    assert kept == draws.statistics.iloc[:, 1].tolist()
