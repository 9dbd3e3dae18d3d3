"""How fast Glauber dynamics and the auxiliary chain forget, in each regime of the two-star model.

The measure is the autocorrelation time, in sweeps, of the slower of the magnetisation m and
|m|. A sweep of either chain updates every dyad once.

    python examples/mixing_times.py [FOLDER]
"""

import sys
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ergm
from ergm.samplers.convergence import effective_size

SIZES = 8, 16, 32, 64
SWEEPS = 30_000
REGIMES = {"Uniqueness": (0.25, 0.25), "Critical": (0, 0.5), "Non-uniqueness": (0, 0.55)}
SAMPLERS = {
    "Glauber": ergm.Glauber(),
    "Auxiliary, as in the paper": ergm.AuxiliaryGibbs(flip=False),
    "Auxiliary, default": ergm.AuxiliaryGibbs(),
}


def autocorrelation_time(model, sampler):
    """In sweeps; NaN if the chains forgot their starts fewer than ten times."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ergm.ErgmWarning)
        draws = ergm.sample(
            model, SWEEPS, sampler=sampler, burn_in=500, thin=1, keep="statistics", rng=1
        )
    m = 2 * draws.densities.reshape(2, -1, 1) - 1
    size = effective_size(np.concatenate([m, np.abs(m)], axis=2)).min()
    return SWEEPS / size if size >= 10 else np.nan


if __name__ == "__main__":
    output = Path(sys.argv[1] if len(sys.argv) > 1 else "figures")
    output.mkdir(parents=True, exist_ok=True)
    figure, axes = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained", sharey=True)
    for ax, (regime, theta) in zip(axes, REGIMES.items()):
        table = pd.DataFrame(
            {
                name: {
                    n: autocorrelation_time(ergm.TwoStarModel(n, *theta), sampler) for n in SIZES
                }
                for name, sampler in SAMPLERS.items()
            }
        )
        print(f"{regime}, θ = {theta}\n{table.round(1).to_string(na_rep='too slow')}\n")
        for name, times in table.items():
            ax.loglog(times, "o-", label=name)
            stuck = times.index[times.isna()]
            ax.plot(stuck, [SWEEPS / 10] * len(stuck), "k^")
        ax.set(title=f"{regime}, θ = {theta}", xlabel="n", xticks=SIZES, xticklabels=SIZES)
        ax.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    axes[0].set_ylabel("Autocorrelation time in sweeps")
    axes[0].plot([], [], "k^", label="Too slow to measure")
    axes[0].legend()
    figure.savefig(output / "mixing_times.png")
