#!/usr/bin/python3
"""daemon.py [ROW...]: taskpoold beside beanstalkd, Redis, task-spooler and xargs."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path

from rig import BUILD, Bar, Server, medians, report, scratch, seconds_of, serve, taskpoold

MILLION = 1_000_000
BEANSTALKD = ["beanstalkd", "-l", "unix:{socket}"]
REDIS = ["redis-server", "--port", "0", "--unixsocket", "{socket}", "--dir", "{dir}", "--save", ""]

Starter = Callable[[], AbstractContextManager[Server]]

SERVERS: dict[str, Starter] = {
    "taskpoold": taskpoold,
    "beanstalkd, in memory": lambda: serve(BEANSTALKD),
    "beanstalkd -f0": lambda: serve([*BEANSTALKD, "-b", "{dir}", "-f0"]),
    "beanstalkd -F": lambda: serve([*BEANSTALKD, "-b", "{dir}", "-F"]),
    "Redis, in memory": lambda: serve(REDIS),
    "Redis, appendfsync always": lambda: serve([*REDIS, "--appendonly", "yes",
                                                "--appendfsync", "always"]),
}


def load_command(server: Server, work: str, jobs: int, clients: int, depth: int) -> list[str]:
    return [*map(str, [BUILD / "tests/bench/load", work, server.socket, jobs, clients, depth])]


def load(server: Server, work: str, jobs: int, clients: int = 1, depth: int = 128) -> float:
    """Thousands of jobs a second."""
    return float(subprocess.check_output(load_command(server, work, jobs, clients, depth))) / 1000


def rate(name: str, work: str, jobs: int, clients: int = 1,
         depth: int = 128) -> Callable[[], float]:
    def measure() -> float:
        with SERVERS[name]() as server:
            return load(server, work, jobs, clients, depth)

    return measure


def pipelined() -> None:
    peers = ["Redis, appendfsync always", "beanstalkd -f0"]
    ours, redis, beanstalkd = medians(rate("taskpoold", "submit", 100_000),
                                      rate(peers[0], "zadd", 100_000), rate(peers[1], "put", 5_000))
    report("submit, 128 pipelined", "k/s", ours, peers[0], redis, Bar(1))
    report("submit, 128 pipelined", "k/s", ours, peers[1], beanstalkd, Bar(15))


def clients() -> None:
    peer = "Redis, appendfsync always"
    ours, theirs = medians(rate("taskpoold", "submit", 20_000, 16, 1),
                           rate(peer, "zadd", 20_000, 16, 1))
    report("submit, 16 clients", "k/s", ours, peer, theirs, Bar(1.2))


def batches() -> None:
    peer = "beanstalkd, in memory"
    ours, theirs = medians(rate("taskpoold", "submit_many", 200_000, depth=10),
                           rate(peer, "put", 200_000))
    report("submit_many", "k/s", ours, peer, theirs, Bar(1))


def noop() -> None:
    peer = "beanstalkd, in memory"
    ours, theirs = medians(rate("taskpoold", "noop", 100_000, depth=10),
                           rate(peer, "put_reserve_delete", 100_000))
    report("noop, from submit_many to succeeded", "k/s", ours, peer, theirs, Bar(1))


def workers() -> None:
    peer = "beanstalkd -f0"
    ours, theirs = medians(rate("taskpoold", "submit_claim_complete", 40_000),
                           rate(peer, "put_reserve_delete", 2_500))
    report("submit, claim and complete", "k/s", ours, peer, theirs, Bar(10))


@contextlib.contextmanager
def task_spooler(slots: int) -> Iterator[dict[str, str]]:
    with scratch() as directory:
        env = {**os.environ, "TS_SOCKET": f"{directory}/socket", "TMPDIR": str(directory)}
        seconds_of(f"tsp -S {slots}", env)
        try:
            yield env
        finally:
            seconds_of("tsp -K", env)


def commands() -> None:
    count = 2000

    def with_taskpool() -> float:
        with taskpoold("[pool cpu]\nsize = 4\n") as server:
            seconds = seconds_of(f"seq {count} | taskpool submit --each - -- /bin/true && "
                                 "taskpool wait", server.env())
            assert server.call("status")["jobs"]["succeeded"] == count
            return count / seconds / 1000

    def with_xargs() -> float:
        return count / seconds_of(f"seq {count} | xargs -P4 -n1 /bin/true") / 1000

    def with_tsp() -> float:
        with task_spooler(4) as env:
            return count / seconds_of(f"for n in $(seq {count}); do tsp /bin/true; done; tsp -w",
                                      env) / 1000

    ours, xargs, tsp = medians(with_taskpool, with_xargs, with_tsp)
    report("2,000 x /bin/true on 4 slots", "k/s", ours, "xargs -P4", xargs, Bar(1))
    report("2,000 x /bin/true on 4 slots", "k/s", ours, "task-spooler", tsp, Bar(2))


def shell() -> None:
    def milliseconds_each(command: str, env: dict[str, str]) -> Callable[[], float]:
        return lambda: seconds_of(f"for n in $(seq 100); do {command} || exit; done", env) * 10

    with taskpoold() as server, task_spooler(1) as env:
        ours, theirs = medians(milliseconds_each("taskpool run -- true", server.env()),
                               milliseconds_each("tsp -f true", env))
    report("taskpool run -- true", "ms", ours, "tsp -f true", theirs, Bar(2, at_most=True))


def bytes_for_each_job(server: Server, fill: Callable[[], object]) -> float:
    before = server.status_of_process("VmRSS")
    fill()
    return (server.status_of_process("VmRSS") - before) * 1024 / MILLION


def memory() -> None:
    def submit_large_jobs() -> None:
        request = json.dumps({"method": "submit_many", "params": {
            "jobs": [{"worker": "bench", "name": "n" * 100, "args": "x" * 900}] * 1000}}).encode()
        for _ in range(MILLION // 1000):
            assert b'"result"' in server.ask(request)

    with SERVERS["Redis, in memory"]() as server:
        redis = bytes_for_each_job(server, lambda: load(server, "zadd", MILLION))
    bar = Bar(round(200 / redis, 2), at_most=True)
    with taskpoold() as server:
        ours = bytes_for_each_job(server, lambda: load(server, "submit_many", MILLION, depth=2))
        report("memory for each of a million jobs", "B", ours, "Redis", redis, bar)
    with taskpoold() as server:
        ours = bytes_for_each_job(server, submit_large_jobs)
        report("the same, with specs of 1,000 bytes", "B", ours, "Redis, 100 bytes", redis, bar)


def million() -> None:
    def restart(server: Server, question: bytes, answer: bytes) -> Callable[[], float]:
        def measure() -> float:
            server.kill()
            began = time.perf_counter()
            server.start()
            assert answer in server.ask(question)
            return (time.perf_counter() - began) * 1000

        return measure

    def microseconds(server: Server, work: str) -> Callable[[], float]:
        return lambda: 1000 / load(server, work, 500, depth=1)

    with taskpoold() as full, taskpoold() as empty, SERVERS["beanstalkd -F"]() as peer:
        load(full, "submit_many", MILLION, depth=10)
        load(peer, "put", MILLION)
        ours, theirs = medians(restart(full, b'{"method":"status"}', b'"waiting":1000000'),
                               restart(peer, b"peek 1000000\r\n", b"FOUND 1000000"))
        report("restart with a million waiting", "ms", ours, "beanstalkd", theirs, Bar(1, True))
        for work in ("status", "submit"):
            ours, theirs = medians(microseconds(full, work), microseconds(empty, work))
            report(f"{work} with a million waiting", "us", ours, "with none", theirs, Bar(2, True))


def urgent() -> None:
    def p99_of_waits(server: Server) -> float:
        """From sending the request until the handler has run, in milliseconds."""
        waits = []
        for _ in range(500):
            time.sleep(0.001)
            sent = time.time()
            job = server.call("run", handler="noop", priority="high")
            waits.append(datetime.fromisoformat(job["finished_at"]).timestamp() - sent)
        return statistics.quantiles(waits, n=100)[-1] * 1000

    def when_idle() -> float:
        with taskpoold() as server:
            return p99_of_waits(server)

    def in_a_flood() -> float:
        with taskpoold() as server:
            with subprocess.Popen(load_command(server, "submit", 4 * MILLION, 1, 128)) as flood:
                try:
                    p99 = p99_of_waits(server)
                    assert flood.poll() is None, "the flood ended too soon"
                    return p99
                finally:
                    flood.kill()

    ours, theirs = medians(in_a_flood, when_idle)
    report("an urgent job's wait in a flood, p99", "ms", ours, "idle", theirs, Bar(10, True))


def idle() -> None:
    def switches(server: Server) -> int:
        return sum(int(line.split()[1])
                   for status in Path(f"/proc/{server.process.pid}/task").glob("*/status")
                   for line in status.read_text().splitlines() if "ctxt_switches" in line)

    with taskpoold() as server:
        server.call("run", handler="noop")
        load(server, "submit", 1000)
        time.sleep(1)
        before = switches(server)
        time.sleep(10)
        print(f"{'wake-ups in 10 idle seconds':<44}{switches(server) - before:>8}")


ROWS = {row.__name__: row for row in (pipelined, clients, batches, noop, workers, commands, shell,
                                      memory, million, urgent, idle)}

if __name__ == "__main__":
    for name in sys.argv[1:] or ROWS:
        ROWS[name]()
