"""Default fits to large networks that were simulated from known coefficients.

Each fit runs in a new process, from a NetworkX graph, whose memory counts. `gof` takes 20 draws.
On the smallest network ergmx fits too, also without the log-likelihood, and the two take turns
over five seeds. Their errors are spreads over those seeds, as root mean squares in standard errors.

    python tests/benchmarks/large_networks.py [--no-peer] [--likelihood] [NODES ...]
"""

import argparse
import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor

import networkx as nx
import numpy as np
from peers import print_header, print_row, timed

import ergm

FORMULA = "edges + nodematch('group') + gwesp(0.5, fixed=TRUE) + gwdegree(0.5, fixed=TRUE)"
MOST_NODES_FOR_THE_PEER = 10_000


def coefficients(n):
    """They give a mean degree of 6, with a seventh of the edges in triangles."""
    return np.array([np.log(3.95 / n), 1.5, np.log(n / 200) / 3, -0.5])


def network(n, edges=()):
    graph = nx.empty_graph(n)
    nx.set_node_attributes(graph, {node: node % 10 for node in graph}, "group")
    graph.add_edges_from(map(np.ndarray.tolist, edges))
    return graph


def simulate(n):
    model = ergm.GeneralModel(network(n), FORMULA, coefficients(n))
    draws = ergm.sample(model, burn_in=150, thin=1, progress=False, rng=n)
    return draws.compact_graphs[0].edges()


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def ours(n, edges, likelihood):
    graph = network(n, edges)
    fit, seconds = timed(lambda: ergm.fit(graph, FORMULA, progress=False, rng=1))
    errors, peak = fit.standard_errors, megabytes()
    misses = (abs(fit.coefficients - coefficients(n)) / errors).max()
    cells = [seconds, peak, float(misses), float((fit.monte_carlo_errors / errors).max())]
    cells += timed(lambda: fit.gof(draws=20, progress=False, rng=1))[1], megabytes()
    if not likelihood:
        return [*cells, None], errors
    found, seconds = timed(lambda: fit.compute_log_likelihood(progress=False))
    return [*cells, f"{seconds:.0f} s, ± {found.se:.1f}"], errors


def one_fit(n, edges, peer, seed):
    graph = network(n, edges)
    if peer:
        import ergmx

        try:
            fit, seconds = timed(lambda: ergmx.ergm(graph, FORMULA, eval_loglik=False, seed=seed))
        except ergmx.DegeneracyError:
            print(f"ergmx gave up with seed {seed}, which is left out.")
            return None
        return seconds, list(dict(fit.coef).values())
    fit, seconds = timed(lambda: ergm.fit(graph, FORMULA, progress=False, rng=seed))
    return seconds, fit.coefficients.tolist()


def beside_peer(n, edges, errors):
    runs = [[apart(one_fit, n, edges, peer, seed) for peer in (0, 1)] for seed in range(1, 6)]
    for name, side in zip(("ergm", "ergmx"), zip(*runs)):
        seconds, estimates = zip(*filter(None, side))
        error = np.sqrt(np.mean(np.var(estimates, axis=0, ddof=1) / errors**2))
        times = ", ".join(f"{each:.1f}" for each in seconds)
        print(f"{name}, n = {n:,}: median {np.median(seconds):.1f} s of {times}; error {error:.3f}")


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10**4, 10**5, 10**6])
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--likelihood", action="store_true")
    arguments = parser.parse_args()
    measures = "Fit, s", "MB", "Largest miss, SE", "MC error, SE", "`gof`, s", "MB with `gof`"
    print_header("Nodes", "Mean degree", *measures, "Log-likelihood")
    shared = []
    for n in arguments.sizes:
        edges = apart(simulate, n)
        cells, errors = apart(ours, n, edges, arguments.likelihood)
        print_row(f"{n:,}", 2 * len(edges) / n, *cells)
        if n <= MOST_NODES_FOR_THE_PEER and not arguments.no_peer:
            shared.append((n, edges, errors))
    for case in shared:
        beside_peer(*case)


if __name__ == "__main__":
    main()
