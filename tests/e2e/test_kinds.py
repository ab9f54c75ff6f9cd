"""Priorities, pools, queues, retries, timeouts, cancel and reasons are the same for every kind."""

import contextlib
import re
import threading
import time
from pathlib import Path

import pytest

from harness import RpcError, until
from web import Server, answer, stall


def serve(client, done):
    """A worker whose jobs do what their args say. It looks after all its leases in turn."""
    held = []
    while not done.is_set():
        held += client.call("claim", workers=["f"], timeout="10ms")["jobs"]
        for job in list(held):
            lease = {"id": job["id"], "attempt": job["attempt"]}
            with contextlib.suppress(RpcError):
                if job["args"] == "endless" and not client.call("heartbeat", **lease)["cancelled"]:
                    continue
                client.call("complete", **lease, error=None if job["args"] == "quick" else "no")
            held.remove(job)


class Jobs:
    """One kind's jobs that succeed, that fail, and that run until they are stopped."""

    def __init__(self, quick, failing, endless):
        self.quick, self.failing, self.endless = quick, failing, endless


@pytest.fixture
def command():
    return Jobs({"argv": ["true"]}, {"argv": ["false"]}, {"argv": ["sleep", "600"]})


@pytest.fixture
def http():
    with Server() as web:
        urls = web.url, web.route("/fail", answer(500)), web.route("/stall", stall())
        yield Jobs(*({"http": {"url": url}} for url in urls))


@pytest.fixture
def handler():
    too_large = "x" * 2**20
    return Jobs({"handler": "noop"}, {"handler": "echo", "args": too_large},
                {"handler": "sleep", "args": "1d"})


@pytest.fixture
def worker(daemon):
    done = threading.Event()
    thread = threading.Thread(target=serve, args=[daemon.connect(), done])
    thread.start()
    yield Jobs(*({"worker": "f", "args": args} for args in ("quick", "failing", "endless")))
    done.set()
    thread.join()


@pytest.fixture(params=["command", "http", "handler", "worker"])
def jobs(request):
    return request.getfixturevalue(request.param)


def ran_in_turn(daemon, ids):
    views = [daemon.wait(job) for job in ids]
    times = [view[time] for view in views for time in ("started_at", "finished_at")]
    return times == sorted(times)


def why(daemon, job):
    """Between two of the worker's claims, what a worker job lacks first is a worker."""
    reason = until(lambda: (now := daemon.get(job)["reason"])["kind"] != "worker" and now)
    return reason["kind"], reason["jobs"]


def test_a_full_pool_is_handed_on_by_priority(daemon, jobs):
    daemon.call("pool_set", name="one", size=1)
    holder = daemon.submit(**jobs.endless, needs={"one": 1}, retries=5)
    daemon.until_state(holder, "running")
    low, normal, high = [daemon.submit(**jobs.quick, needs={"one": 1}, priority=priority)
                         for priority in ("low", "normal", "high")]
    assert why(daemon, high) == ("pool", [holder])

    daemon.call("cancel", ids=[holder])
    assert ran_in_turn(daemon, [holder, high, normal, low])
    cancelled = daemon.get(holder)
    assert (cancelled["state"], cancelled["error"], cancelled["attempts"]) == ("cancelled", None, 1)


def test_a_queue_keeps_its_order_whatever_the_priorities(daemon, jobs):
    head = daemon.submit(**jobs.endless, queue="q")
    daemon.until_state(head, "running")
    failing = daemon.submit(**jobs.failing, queue="q", retries=1, backoff="1ms")
    urgent = daemon.submit(**jobs.quick, queue="q", priority=100)
    assert why(daemon, failing) == ("queue", [head])

    daemon.call("cancel", ids=[head])
    assert ran_in_turn(daemon, [head, failing, urgent])


def test_failures_are_retried_and_then_skip_what_comes_after(daemon, jobs):
    job = daemon.submit(**jobs.failing, retries=2, backoff="1ms")
    assert daemon.run(**jobs.quick, after=[job])["state"] == "skipped"
    history = daemon.get(job)["history"]
    assert [attempt["attempt"] for attempt in history] == [1, 2, 3]
    assert all(attempt["error"]["message"] for attempt in history)

    patient = daemon.submit(**jobs.failing, retries=1, backoff="1m")
    until(lambda: (daemon.get(patient)["reason"] or {}).get("kind") == "backoff")


def test_a_timeout_ends_each_attempt(daemon, jobs):
    job = daemon.run(**jobs.endless, timeout="30ms", retries=1, backoff="1ms")
    errors = [attempt["error"]["kind"] for attempt in daemon.get(job["id"])["history"]]
    assert (job["state"], errors) == ("failed", ["timeout", "timeout"])


def test_a_paused_executor_starts_nothing(daemon, jobs):
    daemon.call("pause", executor="low")
    job = daemon.submit(**jobs.quick, priority="low")
    assert daemon.run(**jobs.quick)["state"] == "succeeded"
    assert why(daemon, job) == ("paused", [])
    daemon.call("resume", executor="low")
    assert daemon.wait(job)["state"] == "succeeded"


def test_cancelling_as_jobs_end_leaves_nothing_held(daemon, jobs):
    daemon.call("submit_many", jobs=[jobs.quick, jobs.endless] * 20)
    until(lambda: daemon.call("status")["jobs"]["succeeded"])
    daemon.call("cancel", all=True)
    counts = daemon.call("wait_all", all=True)
    assert counts["succeeded"] + counts["cancelled"] == 40
    assert not any(pool["used"] for pool in daemon.call("status")["pools"])


def test_all_kinds_share_a_queue(daemon, command, http, handler, worker):
    batch = [kind.quick for kind in (worker, http, command, handler)] * 2
    assert ran_in_turn(daemon, daemon.submit_many(batch, queue="q"))


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_work_inside_the_daemon_is_lost_with_it_and_retried(daemon, http, handler, end):
    once = [daemon.submit(**kind.endless, grace="10ms") for kind in (http, handler)]
    twice = [daemon.submit(**kind.endless, grace="10ms", retries=1, backoff="1ms")
             for kind in (http, handler)]
    for job in once + twice:
        daemon.until_state(job, "running")
    getattr(daemon, end)()
    daemon.start()
    assert [daemon.wait(job)["error"]["kind"] for job in once] == ["lost", "lost"]
    until(lambda: all(daemon.get(job)["attempts"] == 2 for job in twice))


def test_work_inside_the_daemon_may_finish_within_its_grace(daemon):
    job = daemon.submit(handler="sleep", args="200ms", grace="1m")
    until(lambda: daemon.get(job)["attempts"])
    daemon.restart()
    assert daemon.wait(job)["state"] == "succeeded"


def test_the_daemon_goes_back_to_sleep(daemon, http, handler):
    def wake_ups():
        """Of the main thread and the named ones. A sanitizer may add a nameless one."""
        statuses = [task.read_text() for task in Path(f"/proc/{daemon.pid}").glob("task/*/status")
                    if (task.parent / "comm").read_text() != "taskpoold\n"
                    or task.parent.name == str(daemon.pid)]
        return re.findall(r"ctxt_switches:\s*(\d+)", "".join(statuses))

    def sleeps_for(seconds):
        before = wake_ups()
        time.sleep(seconds)
        return wake_ups() == before

    for kind in (http, handler):
        daemon.run(**kind.quick)
        daemon.run(**kind.endless, timeout="10ms")
    until(lambda: sleeps_for(0.2) and sleeps_for(1.1))
