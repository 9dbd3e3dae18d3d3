"""Every public feature beside the fastest peer that has it, at one size and at ten times that.

python tests/benchmarks/every_feature.py [--quick] [--only SUBSTRING ...] [--limit SECONDS]

Times are wall seconds, with each program's default number of threads, on Linux. A size is a number
of nodes. A ratio is the peer's time over ours. The networks come from NetworkX's generators.

Library: both sides take NetworkX graphs, and conversions count. After a run that compiles, the
sides take turns, and the figure is the median of up to five runs. Fits use each side's defaults.

Draws: by default ergmx's are correlated, so pilot runs of both programs find the interval at which
its effective size per draw matches ours, counted as at most 0.8. Its burn-in is three intervals.
It gets those settings, and a realistic start, for free; our times include finding them. Our `gof`
also counts triads. Samples have 100 draws unless the row says otherwise.

Commands: each runs in a new process. A cold one has an empty folder for Numba's cache.
"""

import argparse
import contextlib
import gc
import multiprocessing
import signal
import subprocess
import tempfile
from functools import partial
from statistics import median

import matplotlib
from feature_cases import CASES, COMMANDS, After
from peers import in_new_process, print_header, print_row, timed

REPEATS = 5
ENOUGH_SECONDS = 1  # A side that has run this long is not repeated.
OUR_LIMIT = 180


def describe(error):
    text = " ".join(f"{type(error).__name__}: {error}".split())
    return text[:100].replace("|", "/")


def seconds(work):
    gc.collect()
    return timed(work)[1]


def serve(job, pipe):
    """Time a peer's job each time it is asked for."""
    try:
        work = partial(job.work, job.prepare()) if isinstance(job, After) else job
        pipe.send(None)
        while pipe.recv():
            pipe.send(seconds(work))
    except Exception as error:
        pipe.send(describe(error))


@contextlib.contextmanager
def in_child(job, limit):
    """A function that times `job` in a forked process, since compiled code ignores signals."""
    context = multiprocessing.get_context("fork")
    pipe, far_end = context.Pipe()
    child = context.Process(target=serve, args=(job, far_end))
    child.start()
    far_end.close()

    def answer(wait):
        if pipe.poll(wait):
            return pipe.recv()
        child.kill()
        return f"> {limit}"

    def run():
        pipe.send(True)
        return answer(limit)

    try:
        failure = answer(OUR_LIMIT)
        yield (lambda: f"in set-up: {failure}") if failure else run
    finally:
        child.kill()
        child.join()


def take_turns(timers):
    """For each timer, the median of its seconds, or the text of its failure."""
    times, failures = {name: [] for name in timers}, {}
    for _ in range(REPEATS):
        for name, timer in timers.items():
            if name in failures or sum(times[name]) > ENOUGH_SECONDS:
                continue
            try:
                result = timer()
            except Exception as error:
                result = describe(error)
            if isinstance(result, str):
                failures[name] = result
            else:
                times[name].append(result)
    return {name: failures.get(name) or median(times[name]) for name in timers}


def as_ratio(factor):
    return f"{factor:.2g}×" if factor < 1 else f"{factor:,.1f}×"


def ratio(ours, theirs, limit):
    if not isinstance(ours, float):
        return None
    if theirs == f"> {limit}":
        return f"> {as_ratio(limit / ours)}"
    return as_ratio(theirs / ours) if isinstance(theirs, float) else None


def measure(case, size, limit):
    """Our seconds, the fastest peer's, and that peer's name."""
    try:
        jobs = case.jobs(size)
        ours = jobs.pop("ergm")
        if size == case.size:
            ours()
    except Exception as error:
        return describe(error), None, None
    # Otherwise each collection would walk the graphs that earlier cases left in their caches.
    gc.collect()
    gc.freeze()
    with contextlib.ExitStack() as stack:
        peers = {name: stack.enter_context(in_child(job, limit)) for name, job in jobs.items()}
        results = take_turns({"ergm": partial(seconds, ours), **peers})
    finished = [name for name in peers if isinstance(results[name], float)]
    peer = min(finished, key=results.get, default=next(iter(peers), None))
    failures = [f"{name}: {results[name]}" for name in peers if name not in (peer, *finished)]
    return results["ergm"], results.get(peer), peer and "; ".join([peer, *failures])


def library_table(cases, scales, limit):
    columns = [("Size" if k == 1 else f"{k}× size", "ergm", "Peer", "Ratio") for k in scales]
    print_header("Feature", *(name for group in columns for name in group), "Which peer")
    for case in cases:
        cells, peers = [], []
        for size in (case.size * scale for scale in scales):
            ours, theirs, peer = measure(case, size, limit)
            cells += f"{size:,}", ours, theirs, ratio(ours, theirs, limit)
            peers.append(peer)
        print_row(case.name, *cells, ", then ".join(dict.fromkeys(filter(None, peers))) or None)


def run_program(code, limit, **environment):
    """The wall seconds and peak megabytes of a new process, or the text of its failure."""
    code = f"import signal; signal.alarm({limit})\n{code}"
    try:
        (_, megabytes), taken = timed(partial(in_new_process, code, **environment))
    except subprocess.CalledProcessError as error:
        if error.returncode == -signal.SIGALRM:
            return f"> {limit}", None
        last_line = error.stderr.strip().rpartition("\n")[2]
        return describe(RuntimeError(last_line or f"status {error.returncode}")), None
    return taken, megabytes


def command_cells(case, size, limit):
    try:
        jobs = case.jobs(size)
    except Exception as error:
        return describe(error), *[None] * 6
    ours = partial(run_program, jobs["ergm"], OUR_LIMIT)
    # The cold run fills the cache that the warm run reads.
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = ours(NUMBA_CACHE_DIR=cache), ours(NUMBA_CACHE_DIR=cache)
    theirs = run_program(jobs["ergmx"], limit) if "ergmx" in jobs else (None, None)
    return *warm, *cold, *theirs, ratio(warm[0], theirs[0], limit)


def command_table(cases, scales, limit):
    print_header("Command", "Size", "Warm", "MB", "Cold", "MB", "ergmx", "MB", "Ratio, warm")
    for case in cases:
        for size in (case.size * scale for scale in scales):
            print_row(case.name, f"{size:,}", *command_cells(case, size, limit))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", default=[""], metavar="SUBSTRING", help="of a row")
    parser.add_argument("--quick", action="store_true", help="small sizes only")
    parser.add_argument("--limit", type=int, default=20, help="seconds for each call of a peer")
    options = parser.parse_args()
    matplotlib.use("agg")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for table, cases in (library_table, CASES), (command_table, COMMANDS):
            if chosen := [c for c in cases if any(part in c.name for part in options.only)]:
                table(chosen, (1,) if options.quick else (1, 10), options.limit)
                print()


if __name__ == "__main__":
    main()
