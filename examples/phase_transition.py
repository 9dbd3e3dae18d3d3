"""The simulations of "Phase transition in the two star Exponential Random Graph Model".

Draws the six figures of arXiv:1310.4164 at full size and prints its numbers beside ours.
Then fits the two-star model to Zachary's karate club and simulates from the fit.

    python examples/phase_transition.py [FOLDER]
"""

import sys
import warnings
from itertools import count
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd

import ergm

N = 1000
# The least, mean and greatest scaled degree that the paper reports for each figure.
PAPER = {
    1: (0.4134, 0.5005, 0.5656),
    2: (0.6687, 0.7188, 0.7688),
    4: (0.6917, 0.7510, 0.8038),
    5: (0.1942, 0.2507, 0.3103),
}


def simulate(model, seed):
    """One graph after 500 sweeps of the auxiliary chain."""
    return ergm.sample(model, chains=1, burn_in=499, thin=1, keep="degrees", rng=seed)


def plot_roots(model, ax):
    t, roots = np.linspace(-1, 1, 401), model.phase.roots
    ax.plot(t, t, label="t")
    ax.plot(t, np.tanh(2 * model.theta2 * t + model.theta1), label="tanh(2 θ2 t + θ1)")
    ax.plot(roots, roots, "ko")
    for root in roots:
        ax.annotate(f"{root:.4f}", (root, root), (8, -12), textcoords="offset points")
    ax.set_xlabel("t")
    ax.legend()


def reproduce_paper(folder):
    symmetric = ergm.TwoStarModel(N, theta1=0, theta2=0.25)
    tilted = ergm.TwoStarModel(N, theta1=0.25, theta2=0.25)
    split = ergm.TwoStarModel(N, theta1=0, theta2=0.55)

    def in_phase(upper):
        runs = (simulate(split, seed) for seed in count(3))
        return next(draws for draws in runs if (draws.densities[0] > 0.5) == upper)

    shown = [
        simulate(symmetric, 1),
        simulate(tilted, 2),
        tilted,
        in_phase(True),
        in_phase(False),
        split,
    ]
    figure, axes = plt.subplots(2, 3, figsize=(14, 8), layout="constrained")
    rows = {}
    for number, item, ax in zip(count(1), shown, axes.flat):
        model = item.model if number in PAPER else item
        if number in PAPER:
            ergm.plots.degrees(item, ax=ax)
            scaled = item.degrees / (N - 1)
            limit = min(model.phase.densities, key=lambda density: abs(density - scaled.mean()))
            rows[f"Figure {number}", "paper"] = *PAPER[number], limit
            rows[f"Figure {number}", "ergm"] = scaled.min(), scaled.mean(), scaled.max(), limit
        else:
            plot_roots(model, ax)
        ax.set_title(
            f"Figure {number}: {model.phase.domain}, θ = ({model.theta1:g}, {model.theta2:g})"
        )
    figure.savefig(folder / "phase_transition.png")

    print(f"Scaled degrees of one graph on {N} nodes after 500 sweeps\n")
    print(pd.DataFrame(rows, ["least", "mean", "greatest", "limit"]).T.round(4))
    print(f"\nFigure 3: m = {tilted.phase.roots[0]:.6f}; the paper reads 0.4370 off the plot.")
    print(f"Figure 6: m = {split.phase.roots[2]:.6f}; the paper reads 0.5020 off the plot.")
    share = np.mean(ergm.sample(split, 400, keep="statistics", rng=0).densities > 0.5)
    print(f"In Θ2, {share:.1%} of 400 draws are in the upper phase; Theorem 4.2 gives one half.")


def fit_karate_club():
    with warnings.catch_warnings():
        # The summary reports the degeneracy that this would warn of.
        warnings.simplefilter("ignore", ergm.ErgmWarning)
        fit = ergm.fit(nx.karate_club_graph(), "edges + kstar(2)", rng=1)
    print(f"\nThe two-star model of the karate club\n\n{fit.summary()}")
    print(f"\nθ1 = {fit.model.theta1:.4f}, θ2 = {fit.model.theta2:.4f}. Draws, as NetworkX graphs:")
    for graph in fit.simulate(3, rng=1).graphs():
        print(f"  {graph}")


if __name__ == "__main__":
    output = Path(sys.argv[1] if len(sys.argv) > 1 else "figures")
    output.mkdir(parents=True, exist_ok=True)
    reproduce_paper(output)
    fit_karate_club()
    print(f"\nThe figures are in {output / 'phase_transition.png'}")
