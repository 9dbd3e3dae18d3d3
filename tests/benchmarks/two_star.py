"""The two-star model: kernel speed, effective draws, threads, memory, start-up and likelihood.

python tests/benchmarks/two_star.py
"""

import sys
import tempfile
from statistics import median

import networkx as nx
import numpy as np
from general_sampler import in_r, ours, rate, theirs
from peers import in_new_process, print_header, print_row, timed

import ergm
from ergm.samplers.convergence import effective_size

PLAIN = {"chains": 1, "thin": 1, "progress": False, "rng": 0}


def least_time(work, repeats=5):
    return min(timed(work)[1] for _ in range(repeats + 1))


def sweeps(n, count, theta=(0.25, 0.25), **options):
    options = {"burn_in": 0, "keep": "statistics", "workers": 1} | PLAIN | options
    return ergm.sample(ergm.TwoStarModel(n, *theta), count, **options)


def kernel():
    buffer, rng = np.empty(2**16, np.float32), np.random.default_rng(0)
    pairs = [
        (
            timed(lambda: sweeps(1000, 1000))[1] / 1000 / 499_500,
            least_time(lambda: rng.random(dtype=np.float32, out=buffer), 50) / len(buffer),
        )
        for _ in range(9)
    ]
    update, uniform = (1e9 * min(times) for times in zip(*pairs))
    print_row(
        "One dyad update, n = 1000", f"{update:.2f} ns; NumPy's float32 takes {uniform:.2f} ns"
    )
    print_row("The paper's 500 sweeps", f"{least_time(lambda: sweeps(1000, 500)):.3f} s")


def effective_draws():
    model = ergm.TwoStarModel(300, 0.25, 0.25)
    case = ergm.sample(model, rng=0).graph(0), "edges + kstar(2)", model.parameters.tolist(), None
    mine, ergmx, r = rate(ours(*case), 3), rate(theirs(*case), 10), in_r(*case, 10)
    print_row(
        "Effective draws per second, n = 300, one core",
        f"{mine:,.0f}; ergmx {ergmx:.1f} ({mine / ergmx:,.0f}×); R {r or np.nan:.1f}",
    )


def two_threads():
    runs = [[timed(lambda w=w: sweeps(10_000, 100, workers=w)) for w in (1, 2)] for _ in range(7)]
    assert runs[0][0][0].statistics.equals(runs[0][1][0].statistics)
    print_row(
        "Two threads on one chain, n = 10,000", f"{median(a[1] / b[1] for a, b in runs):.2f}×"
    )


def critical_point():
    rates = []
    for collective, count in (True, 10_000), (False, 150_000):
        sampler = ergm.AuxiliaryGibbs(collective=collective)
        draws, seconds = timed(
            lambda s=sampler, k=count: sweeps(1000, k, (0, 0.5), burn_in=k // 20, sampler=s)
        )
        rates.append(effective_size(np.abs(2 * draws.densities - 1)[None, :, None])[0] / seconds)
    print_row(
        "Effective draws per second of abs(m), n = 1000, θ = (0, 1/2)",
        f"{rates[0]:,.0f}; without the collective move {rates[1]:.1f} ({rates[0] / rates[1]:.0f}×)",
    )


def perfect_draws():
    first, each = (
        least_time(lambda k=k: sweeps(1000, k, sampler=ergm.Perfect()), 2) / k for k in (1, 100)
    )
    print_row(
        "A perfect draw, n = 1000", f"{each:.4f} s; a single one with its trials {first:.3f} s"
    )


def likelihood():
    runs = [
        timed(lambda t=theta: ergm.log_partition(ergm.TwoStarModel(1000, *t), rng=0))
        for theta in [(0.25, 0.25), (0, 0.5), (0, 0.55)]
    ]
    cells = (f"{seconds:.2f} s (± {found.se:.3f})" for found, seconds in runs)
    print_row("log Z, n = 1000, at θ = (0.25, 0.25), (0, 0.5), (0, 0.55)", ", ".join(cells))
    ergm.fit(nx.karate_club_graph(), "edges + kstar(2)", progress=False, rng=0)
    for n, theta in (2000, (0.25, 0.25)), (2000, (0, 0.55)), (2000, (0.25, -0.25)):
        sampler = ergm.Glauber() if theta[1] < 0 else None
        graph = sweeps(n, 1, theta, sampler=sampler, burn_in=100, keep="graphs").graph(0)
        seconds = timed(lambda g=graph: ergm.fit(g, "edges + kstar(2)", progress=False, rng=0))[1]
        print_row(f"Fit to a NetworkX graph, n = {n}, θ = {theta}", f"{seconds:.1f} s")


def processes():
    large = "ergm.TwoStarModel(100_000, 0.25, 0.25), 2, burn_in=20, thin=1, keep='degrees'"
    seconds, megabytes = in_new_process(f"import ergm; ergm.sample({large}, progress=False)")
    print_row("n = 100,000, degrees after 42 sweeps", f"{seconds:.0f} s of CPU, {megabytes:.0f} MB")
    for model in (
        "TwoStarModel(1000, 0.25, 0.25)",
        "GeneralModel(30, 'edges + triangle', [-2, 0.1])",
    ):
        code = f"import ergm; ergm.sample(ergm.{model}).graph(0)"
        with tempfile.TemporaryDirectory() as cache:
            cold, *warm = (in_new_process(code, NUMBA_CACHE_DIR=cache)[0] for _ in range(4))
        print_row(
            f"First graph from `{model}`", f"{min(warm):.2f} s of CPU; first run ever {cold:.1f} s"
        )


if __name__ == "__main__":
    parts = (
        kernel,
        effective_draws,
        two_threads,
        critical_point,
        perfect_draws,
        likelihood,
        processes,
    )
    print_header("Work", "Result")
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
