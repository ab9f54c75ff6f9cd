#!/usr/bin/python3
"""The time of empty jobs on Slurm through taskpool, beside plain srun's.

Run it in tests/e2e/boxes/slurm-box. Both are timed as a shell user meets them.
"""

from rig import ROUNDS, Bar, medians, report, seconds_of, taskpoold

BATCH = 60

# Fewer than the cluster has CPUs, or the time would be that of Slurm's scheduling interval.
AT_ONCE = 4


def compare(work: str, jobs: int, rounds: int, through_taskpool: str, plain: str) -> None:
    with taskpoold(f"[cluster lab]\nlimit = {AT_ONCE}\n") as server:
        ours, srun = medians(lambda: seconds_of(through_taskpool, server.env()) * 1000 / jobs,
                             lambda: seconds_of(plain, server.env()) * 1000 / jobs, rounds=rounds)
        assert server.call("status")["jobs"]["succeeded"] == jobs * rounds
    report(work, "ms", ours, "srun", srun, Bar(1.2, at_most=True))


if __name__ == "__main__":
    compare("one job on Slurm, from a shell", 1, 20 * ROUNDS,
            "taskpool run --on lab -- true", "srun true")
    compare(f"each of {BATCH} jobs on Slurm, {AT_ONCE} at once", BATCH, ROUNDS,
            f"seq {BATCH} | taskpool submit --on lab --each - -- true && taskpool wait",
            f"seq {BATCH} | xargs -P{AT_ONCE} -n1 srun true")
