"""Time every public function from Python, R and rpy2, beside its peers, on one core.

Run as `make benchmarks`. Words on the command line choose cases. Memory is the peak that a call
allocates in Python.
"""

import json
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib import pyplot

import boundfit as bf
from benchmarks.everything.cases import CASES, FIT, NODES, ROWS, write_inputs
from benchmarks.everything.peers import peer_times
from benchmarks.studies import best_time, print_header, print_row

METHODS = ("tidy", "sensitivity", "tipping_point", "benchmark", "plot", "report", "to_json")
IN_R = "source(Sys.getenv('HOST')); time_calls(Sys.getenv('FOLDER'))"
HOSTS = {
    "R": ["Rscript", "-e", f"library(boundfit, warn.conflicts = FALSE); {IN_R}"],
    "rpy2": [
        sys.executable,
        "-c",
        f"import boundfit.rbridge as b; b.expose(); from rpy2.robjects import r; r({IN_R!r})",
    ],
}


def python_inputs(folder, inputs):
    names = vars(bf) | {method: getattr(bf.ConfoundingBounds, method) for method in METHODS}
    names |= inputs | {name: pd.read_csv(folder / f"{name}.csv") for name in ("d", "ties")}
    names["c"] = lambda *values, **named: named or list(values)
    return names | {"fit": eval(FIT, names), "g": bf.parse_graph(inputs["text"])}


def in_python(call, names):
    def job():
        result = eval(call, names)
        # R's results arrive with their tables, which Python makes when they are first asked for.
        getattr(result, "tidy", lambda: None)()
        pyplot.close("all")

    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    first = best_time(job, 1)
    return min(first, best_time(job, 2)) if first < 0.5 else first, peak / 1e6


def in_r(host, folder, inputs, calls):
    (folder / "job.json").write_text(json.dumps({"inputs": inputs, "fit": FIT, "calls": calls}))
    script = Path(__file__).with_name("host.R")
    subprocess.run(["env", f"HOST={script}", f"FOLDER={folder}", *HOSTS[host]], check=True)
    return dict(zip(calls, json.loads((folder / "times.json").read_text()), strict=True))


def milliseconds(seconds):
    return f"{1000 * seconds:,.0f}" if seconds > 0.01 else f"{1000 * seconds:.2g}"


def report(cases, scale, folder):
    inputs = write_inputs(folder, scale)
    calls = [case.call for case in cases]
    through_r = in_r("R", folder, inputs, calls + [case.r_peer for case in cases if case.r_peer])
    through_rpy2 = in_r("rpy2", folder, inputs, calls)
    names = python_inputs(folder, inputs)
    print(f"\n{ROWS * scale:,} rows; {NODES * scale:,} nodes and {8 * NODES * scale:,} edges\n")
    print_header("call", "Python, ms", "R, ms", "rpy2, ms", "MB", "peer's time over Python's")
    for case in cases:
        seconds, memory = in_python(case.call, names)
        peers = peer_times(case.name, names)
        ratios = [f"{peer} {theirs / seconds:.3g}" for peer, theirs in peers.items()]
        if case.r_peer:
            theirs = through_r[case.r_peer]
            ratios.append(
                f"dagitty {theirs / seconds:.0f} (over R's: {theirs / through_r[case.call]:.2g})"
            )
        times = seconds, through_r[case.call], through_rpy2[case.call]
        print_row(case.name, *map(milliseconds, times), f"{memory:.0f}", "; ".join(ratios))


if __name__ == "__main__":
    matplotlib.use("Agg")
    chosen = [case for case in CASES if any(word in case.name for word in sys.argv[1:] or [""])]
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            report(chosen, scale, Path(folder))
