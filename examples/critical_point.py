"""Magnetisation, susceptibility and Binder cumulant of the two-star model at θ1 = 0.

The Binder cumulants of different sizes cross at the critical point, θ2 = 1/2.

    python examples/critical_point.py [FOLDER]
"""

import sys
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import ergm

SIZES = 32, 64, 128
COUPLINGS = np.linspace(0.46, 0.58, 13)


def measure(n, theta2):
    # Averages need many draws more than independent ones, so nothing is thinned out.
    model, seed = ergm.TwoStarModel(n, 0, theta2), [n, round(1000 * theta2)]
    draws = ergm.sample(model, 100_000, thin=1, keep="statistics", progress=False, rng=seed)
    m = np.abs(2 * draws.densities - 1)
    return m.mean(), n * (n - 1) / 2 * m.var(), 1 - np.mean(m**4) / (3 * np.mean(m**2) ** 2)


if __name__ == "__main__":
    output = Path(sys.argv[1] if len(sys.argv) > 1 else "figures")
    output.mkdir(parents=True, exist_ok=True)
    results = {n: np.array([measure(n, theta2) for theta2 in COUPLINGS]) for n in SIZES}
    figure, axes = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
    names = "Magnetisation |m|", "Susceptibility N Var |m|", "Binder cumulant"
    for column, (ax, name) in enumerate(zip(axes, names)):
        for n, table in results.items():
            ax.plot(COUPLINGS, table[:, column], ".-", label=f"n = {n}")
        ax.axvline(0.5, color="gray", linewidth=0.8)
        ax.set(xlabel="θ2", title=name)
    fine = np.linspace(COUPLINGS[0], COUPLINGS[-1], 500)
    axes[0].plot(
        fine, [ergm.TwoStarModel(2, 0, t).phase.roots[-1] for t in fine], "k", label="Limit"
    )
    axes[0].legend()
    figure.savefig(output / "critical_point.png")
    for small, large in pairwise(SIZES):
        near = np.abs(COUPLINGS - 0.5) < 0.011
        gap = results[large][near, 2] - results[small][near, 2]
        (crossing,) = np.roots(np.polyfit(COUPLINGS[near], gap, 1))
        print(f"The cumulants for n = {small} and {large} cross at θ2 = {crossing:.3f}.")
