"""Effective posterior draws per wall second, beside `ergmx.bergm`, both at their defaults.

The figure is for the coefficient with the fewest, as a mean over seeds, and our time includes the
maximum-likelihood fit and the warm-up. The last column sets ergmx's posterior against ours.

    python tests/benchmarks/bayes.py [--seeds 3] [ROW ...]
"""

import argparse
from functools import partial

import ergmx
import numpy as np
from peers import for_ergmx, print_header, print_row, reference_network, timed

import ergm
from ergm.samplers.convergence import effective_size

GWESP = "gwesp(0.5, fixed=TRUE)"
SCHOOL = "nodematch('Grade') + nodematch('Race')"
ROWS = [
    ("flomarriage", "edges + kstar(2)"),
    ("samplk3", "edges + mutual + nodematch('group')"),
    ("samplk3_missing", "edges + mutual + nodematch('group')"),
    ("davis_southern_women", "edges + b1star(2)"),
    ("karate", f"edges + nodematch('club') + {GWESP}"),
    ("samplk3", "edges + mutual + nodematch('group', diff=TRUE) + nodeifactor('group') + ctriple"),
    ("samplk3", "edges + mutual + sender"),
    ("faux.mesa.high", f"edges + nodefactor('Sex') + {SCHOOL} + {GWESP}"),
]


def ours(graph, formula, seed):
    fit = ergm.fit(graph, formula, method="bayes", progress=False, rng=seed)
    return fit.ess.min(), fit.coefficients.to_numpy(), fit.standard_errors.to_numpy()


def theirs(graph, kind, formula, seed):
    chains = np.asarray(ergmx.bergm(graph, formula, seed=seed, **kind).chains)
    return effective_size(chains).min(), chains.mean(axis=(0, 1)), chains.std(axis=(0, 1))


def averages(runs):
    """The seconds of a run, its effective draws, and the posterior's means and spreads."""
    results, seconds = zip(*runs)
    return np.mean(seconds), *(np.mean(each, axis=0) for each in zip(*results))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("rows", nargs="*", type=int)
    arguments = parser.parse_args()
    seeds = range(1, arguments.seeds + 1)
    print_header("Network", "Model", "s", "ESS/s", "ergmx s", "ESS/s", "Ratio", "Largest gap, SD")
    ours(reference_network(ROWS[0][0]), ROWS[0][1], 0)
    for name, formula in [ROWS[row] for row in arguments.rows] or ROWS:
        graph = reference_network(name)
        sides = partial(ours, graph, formula), partial(theirs, *for_ergmx(graph), formula)
        runs = [[timed(side, seed) for side in sides] for seed in seeds]
        (seconds, size, mean, sd), (slower, fewer, other, _) = map(averages, zip(*runs))
        rates = seconds, size / seconds, slower, fewer / slower
        gap = f"{(abs(other - mean) / sd).max():.2f}"
        print_row(name, f"`{formula}`", *rates, f"{rates[1] / rates[3]:.1f}×", gap)


if __name__ == "__main__":
    main()
