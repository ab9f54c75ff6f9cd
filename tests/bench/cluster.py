#!/usr/bin/python3
"""cluster.py BUILD_DIR: the time of empty jobs through taskpool, beside plain srun's.

Run it in tests/e2e/boxes/slurm-box with three nodes. Both are timed as a shell user meets them.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CLUSTER_CPUS = 12
BATCH = 120
BAR = 1.2

# The work, how many rounds of it, and the shell commands of srun and of taskpool.
ROWS = [
    ("one job", 41, "srun true", "taskpool run --on lab -- true"),
    (f"{BATCH} jobs, {CLUSTER_CPUS} at once", 5,
     f"seq {BATCH} | xargs -P{CLUSTER_CPUS} -n1 srun true",
     f"seq {BATCH} | taskpool submit --on lab --each - -- true && taskpool wait"),
]


def seconds_of(script: str) -> float:
    began = time.perf_counter()
    subprocess.run(script, shell=True, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    return time.perf_counter() - began


def report(work: str, rounds: int, *scripts: str) -> None:
    samples = [[seconds_of(script) for script in scripts] for _ in range(rounds)]
    plain, ours = (statistics.median(column) for column in zip(*samples))
    print(f"{work:<22}{plain * 1000:>9.1f} ms{ours * 1000:>9.1f} ms{ours / plain:>8.2f}"
          f"  {'within' if ours <= BAR * plain else 'ABOVE'} the bar of {BAR}", flush=True)


def main(build: Path, scratch: Path) -> None:
    config = scratch / "taskpoold.conf"
    config.write_text(f"[daemon]\nlog_level = warning\n[cluster lab]\nlimit = {CLUSTER_CPUS}\n")
    socket = scratch / "taskpool.sock"
    os.environ.update(PATH=f"{build}:{os.environ['PATH']}", TASKPOOL_SOCKET=str(socket))

    with subprocess.Popen(["taskpoold", "--config", config, "--state-dir", scratch]) as daemon:
        try:
            while not socket.exists() and daemon.poll() is None:
                time.sleep(0.01)
            print(f"{'median of':<22}{'srun':>12}{'taskpool':>12}{'ratio':>8}")
            for row in ROWS:
                report(*row)
        finally:
            daemon.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="taskpool-") as directory:
        main(Path(sys.argv[1]).resolve(), Path(directory))
