"""Disks that are full, failing or slow, and stores that cannot be used."""

import contextlib
import itertools
import os
import random
import resource
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

from disk import READ, SYNC, WRITE
from harness import PATIENCE, RpcError, is_alive, until
from torture import MIB, all_jobs, check_store, figure, scale

# An idle keeper has its last job's output open for so long.
KEEPER_IDLE_SECONDS = 60


class SmallDisk:
    """A tmpfs over the daemon's state directory, in a mount namespace of its own."""

    def __init__(self, daemon, holder):
        assert holder.stdout.readline() == b"mounted\n"
        self.filler = Path(f"/proc/{holder.pid}/root{daemon.state}/filler")
        self.daemon = daemon

    def fill(self, leaving=0):
        disk = os.statvfs(self.filler.parent)
        with self.filler.open("ab") as filler:
            os.posix_fallocate(filler.fileno(), filler.tell(),
                               disk.f_bavail * disk.f_frsize - leaving)

    def free(self):
        self.filler.unlink()


@pytest.fixture
def small_disk(make_daemon):
    user = [] if os.geteuid() == 0 else ["--user"]
    unshare = ["unshare", "--mount", *(user and ["--map-current-user", "--keep-caps"])]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("a small disk needs a mount namespace, which this machine refuses")
    mount = 'mount -t tmpfs -o size=16m,mode=700 tmpfs "$0" && echo mounted && exec cat'
    with contextlib.ExitStack() as stack:
        def make(min_free):
            daemon = make_daemon(start=False)
            daemon.socket = daemon.dir / "socket"
            daemon.config_path.write_text(f"[daemon]\nsocket = {daemon.socket}\n"
                                          f"min_free = {min_free}\n[pool cpu]\nsize = 4\n")
            daemon.state.mkdir()
            holder = stack.enter_context(subprocess.Popen(
                [*unshare, "sh", "-c", mount, daemon.state], stdin=subprocess.PIPE,
                stdout=subprocess.PIPE))
            daemon.wrapper = ["nsenter", f"--target={holder.pid}", "--mount", *user,
                              "--preserve-credentials"]
            return SmallDisk(daemon, holder)

        yield make


def store_of(daemon):
    return daemon.call("status")["store"]


def submit_until_refused(daemon):
    """Returns the ids that were acknowledged, and the refusal."""
    ids = []
    with pytest.raises(RpcError) as refusal:
        for number in range(1000):
            ids.append(daemon.submit(worker="f", args="x" * 20_000, key=str(number)))
    return ids, refusal.value


def start_command(daemon, shell, **job):
    """Returns the id and the pid of a command that has begun."""
    id = daemon.submit(shell=f"echo $$; {shell}", **job)
    return id, int(until(lambda: daemon.output(id)))


def test_a_full_disk_is_refused_clearly_loses_nothing_and_mends_itself(small_disk):
    disk = small_disk(min_free=0)
    daemon, gate = disk.daemon, disk.daemon.gate()
    daemon.start()
    running, pid = start_command(daemon, f"{gate.shell}; seq 100000; exit 3")
    follower = daemon.submit(shell="echo next", after_any=[running])

    disk.fill(leaving=MIB // 4)
    acknowledged, refusal = submit_until_refused(daemon)
    assert acknowledged and refusal.kind == "storage" and "disk is full" in refusal.message
    assert "disk is full" in store_of(daemon)["error"]
    assert daemon.get(acknowledged[-1])["state"] == "waiting"
    gate.open()
    until(lambda: not is_alive(pid))
    assert (daemon.get(running)["state"], daemon.get(follower)["attempts"]) == ("running", 0)

    disk.free()
    assert daemon.wait(follower)["state"] == "succeeded"
    assert (daemon.get(running)["exit_code"], daemon.get(running)["truncated"]) == (3, True)
    assert store_of(daemon)["healthy"]
    daemon.kill()
    daemon.start()
    assert set(acknowledged) <= {job["id"] for job in all_jobs(daemon)}


def test_an_outcome_outlives_a_daemon_that_is_killed_on_a_full_disk(small_disk):
    disk = small_disk(min_free=0)
    daemon, gate = disk.daemon, disk.daemon.gate()
    daemon.start()
    id, pid = start_command(daemon, f"{gate.shell}; exit 3")

    disk.fill()
    assert submit_until_refused(daemon)[1].kind == "storage"
    gate.open()
    until(lambda: not is_alive(pid))
    daemon.kill()
    daemon.start()
    disk.free()
    assert (daemon.wait(id)["exit_code"], daemon.get(id)["attempts"]) == (3, 1)


def test_a_start_on_a_full_disk_says_so_and_harms_nothing(small_disk):
    disk = small_disk(min_free=0)
    daemon = disk.daemon
    daemon.start()
    id = daemon.submit(worker="f")
    daemon.stop()

    disk.fill()
    assert "No space left on device" in refusal_to_start(daemon)
    disk.free()
    daemon.start()
    assert daemon.get(id)["state"] == "waiting"


def test_min_free_keeps_room_for_the_store_when_output_fills_the_disk(small_disk):
    daemon = small_disk(min_free="8M").daemon
    daemon.start()
    waiting = daemon.submit(worker="f")

    flood = daemon.run(shell="head -c 20000000 /dev/zero")
    assert (flood["state"], flood["truncated"]) == ("succeeded", True)
    refusal = daemon.refusal("submit", worker="f")
    assert refusal.kind == "storage" and "min_free" in refusal.message
    assert "min_free" in store_of(daemon)["error"]

    assert daemon.call("cancel", ids=[waiting]) == {"count": 1}
    assert daemon.call("remove", ids=[flood["id"]]) == {"count": 1}
    until(lambda: store_of(daemon)["healthy"], timeout=KEEPER_IDLE_SECONDS / 2)
    assert daemon.run(argv=["echo", "again"])["stdout"] == "again\n"


def test_a_failed_write_is_reported_with_the_systems_cause(daemon):
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (MIB, limits[1]))
    assert "File too large" in daemon.refusal("submit", worker="f", args="x" * MIB).message
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, limits)
    until(lambda: store_of(daemon)["healthy"])


@pytest.mark.parametrize("operation", [WRITE, SYNC], ids=["write", "sync"])
def test_while_commits_fail_nothing_is_taken_started_or_misreported(make_daemon, disk, operation):
    daemon = make_daemon(env=disk.env)
    marks = daemon.dir / "marks"
    held = daemon.submit(shell=f"echo ran >>{marks}", hold=True)
    leased = daemon.submit(worker="f")
    daemon.call("claim", workers=["f"], lease="1h")
    waiter, subscriber = daemon.connect(), daemon.connect()
    subscriber.call("subscribe")
    waiter.send("wait", id=leased)

    with disk.broken(failing=operation):
        assert daemon.refusal("release", ids=[held]).kind == "storage"
        assert daemon.refusal("submit", worker="f").kind == "storage"
        assert daemon.refusal("complete", id=leased, attempt=1, result=7).kind == "storage"
        assert [job["state"] for job in all_jobs(daemon)] == ["running", "waiting"]
        assert daemon.call("wait", id=leased, timeout=0.01)["state"] == "running"
        assert daemon.call("status")["jobs"]["succeeded"] == 0
        assert daemon.refusal("complete", id=leased, attempt=1).kind == "storage"
        assert daemon.output(leased) == b""
        assert not store_of(daemon)["healthy"]
        for client in (waiter, subscriber):
            client.call("status")
            assert not client.passed_over
        assert not marks.exists()

    assert waiter.receive()["result"]["result"] == 7
    assert daemon.wait(held)["attempts"] == 1 and marks.read_text() == "ran\n"
    assert daemon.stderr().count("the store commits again") == 1


def until_taken(daemon, method, **params):
    """A read makes the store try again at once."""
    def attempt():
        daemon.call("list", limit=1)
        try:
            return daemon.call(method, **params)
        except RpcError as error:
            assert error.kind == "storage"

    return until(attempt)


@pytest.mark.parametrize("operation", [WRITE, SYNC], ids=["write", "sync"])
def test_a_failure_of_each_operation_in_turn_loses_and_repeats_nothing(make_daemon, disk,
                                                                       operation):
    daemon = make_daemon(env=disk.env)
    for spared in itertools.count():
        marks = daemon.dir / f"marks{spared}"
        jobs = [{"shell": f"echo {turn} >>{marks}", "key": f"{spared}.{turn}"} for turn in "ab"]

        def have_ended():
            return all(job["state"] == "succeeded" for job in all_jobs(daemon))

        with disk.broken(failing=operation, spared=spared):
            with contextlib.suppress(RpcError):
                daemon.submit_many(jobs, queue="q")
            until(lambda: disk.has_struck() or have_ended())
        until_taken(daemon, "submit_many", jobs=jobs, defaults={"queue": "q"})
        until(have_ended)
        assert marks.read_text() == "a\nb\n"
        if not disk.has_struck():
            break

    assert spared >= 3
    daemon.kill()
    assert f"has {2 * (spared + 1)} jobs" in check_store(daemon.state).stdout


def test_a_job_that_cannot_be_read_for_a_while_is_not_failed_for_it(make_daemon, disk):
    daemon = make_daemon(env=disk.env)
    id = daemon.submit(handler="echo", args="x" * 100_000, hold=True)
    daemon.restart()

    with disk.broken(failing=READ):
        assert daemon.refusal("release", ids=[id]).kind == "storage"
        assert daemon.refusal("get", id=id, spec=True).kind == "storage"
    job = daemon.wait(id)
    assert (job["state"], job["attempts"]) == ("succeeded", 1)


def test_status_answers_while_a_sync_hangs_and_counts_only_what_is_safe(make_daemon, disk):
    daemon = make_daemon(env=disk.env)
    gate = daemon.gate()
    running, pid = start_command(daemon, gate.shell)
    submitter = daemon.connect()

    with disk.broken(hanging=SYNC):
        submitter.send("submit", worker="f")
        until(disk.has_struck)
        gate.open()
        until(lambda: not is_alive(pid))
        jobs = daemon.connect().call("status", sample=5)["jobs"]
        assert (jobs["waiting"], jobs["running"], jobs["succeeded"]) == (0, 1, 0)
        assert "taskpool_" in daemon.call("metrics")["text"]
        assert daemon.cli("status").returncode == 0
    assert submitter.receive()["result"]["id"] == running + 1


def refusal_to_start(daemon):
    done = subprocess.run(daemon.command(), capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 1, done.stderr
    return done.stderr


def contents(state):
    """SQLite's index of the log is rebuilt at will, and an empty log is as good as none."""
    return {path: path.read_bytes() for path in state.rglob("*")
            if path.is_file() and path.stat().st_size and not path.name.endswith("-shm")}


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def execute(path, sql):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(sql)


@pytest.fixture
def stopped(daemon):
    """A daemon that has left a store with a little of everything."""
    daemon.call("pool_set", name="gpu", values=["0", "1"])
    daemon.call("pause", queue="paused")
    first = daemon.run(argv=["echo", "kept"])["id"]
    failed = daemon.run(argv=["false"], retries=1, backoff=0)["id"]
    daemon.submit_many([{"needs": {"gpu": 1}, "key": str(number)} for number in range(60)],
                       worker="f", tags=["t"], queue="q", args="x" * 500)
    [leased] = daemon.call("claim", workers=["f"], lease="1h")["jobs"]
    daemon.submit(handler="noop", after=[first, leased["id"]], parent=leased["id"], mode="defer")
    daemon.submit(handler="noop", after=[failed])
    daemon.submit(handler="echo", args="y" * 9000, delay="1h", dedupe="d")
    daemon.stop()
    return daemon


UNUSABLE = {
    "newer": (lambda path: execute(path, "PRAGMA user_version = 2"), "install a newer taskpoold"),
    "foreign": (lambda path: execute(path, "PRAGMA application_id = 1"), "not a taskpoold store"),
    "noise": (lambda path: path.write_bytes(b"noise" * 1000), "restore it from a backup"),
    "cut short": (lambda path: os.truncate(path, 20_000), "restore it from a backup"),
    "zeroed page": (lambda path: overwrite(path, 4096, bytes(4096)), "restore it from a backup"),
    "no table": (lambda path: execute(path, "DROP TABLE jobs"), "restore it from a backup"),
    "no such state": (lambda path: execute(path, "UPDATE jobs SET state = 9 WHERE id = 5"),
                      "restore it from a backup"),
}


@pytest.mark.parametrize("spoil, advice", UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_store_is_refused_with_advice_and_left_untouched(stopped, spoil, advice):
    spoil(stopped.state / "taskpool.db")
    before = contents(stopped.state)

    assert advice in refusal_to_start(stopped)
    check = check_store(stopped.state)
    assert check.returncode == 1 and advice in check.stderr
    assert contents(stopped.state) == before


def test_check_store_reads_what_a_start_does_not(stopped):
    before = contents(stopped.state)
    assert "is sound, and has 65 jobs" in check_store(stopped.state).stdout
    assert contents(stopped.state) == before

    execute(stopped.state / "taskpool.db", "UPDATE large_specs SET spec = '{'")
    check = check_store(stopped.state)
    assert check.returncode == 1 and "job 65" in check.stderr
    stopped.start()
    assert stopped.refusal("get", id=65, spec=True).kind == "storage"
    assert stopped.run(handler="noop")["state"] == "succeeded"


def test_check_store_works_beside_a_daemon_and_makes_no_store(daemon, tmp_path):
    daemon.submit(worker="f")
    assert "is sound" in check_store(daemon.state).stdout
    assert check_store(tmp_path).returncode == 1 and not list(tmp_path.iterdir())


def is_served(daemon):
    """Whether a daemon takes its store. Either way it must not crash."""
    daemon.process = subprocess.Popen(daemon.command(), stderr=subprocess.PIPE, text=True)
    with daemon.process as process:
        daemon.process = None
        try:
            served = any("listens on" in line for line in process.stderr)
            if served:
                with contextlib.closing(daemon.connect()) as client:
                    for method in ("list", "retry", "cancel", "remove"):
                        with contextlib.suppress(RpcError, ConnectionError):
                            client.call(method, all=True)
        finally:
            process.terminate()
            _, complaints = process.communicate(timeout=PATIENCE)
    assert process.returncode == (0 if served else 1), complaints
    return served


WRONG_VALUES = {
    "INTEGER": ["NULL", -1, 0, 1, 2, 3, 4, 63, 2**32 - 1, 2**63 - 1, -2**63],
    "TEXT": ["NULL", "''", "'[1]'", "'gpu=9,gpu=1'", """'{"gpu": ["x", "x", "x"]}'""",
             "CAST(x'ff3d31' AS TEXT)", "hex(zeroblob(500)) || '=1'"],
}


def test_no_damage_makes_the_daemon_crash(stopped, rng, tmp_path):
    rng = scale(random.Random(1), rng)
    path = stopped.state / "taskpool.db"
    sound = shutil.copy(path, tmp_path)
    with contextlib.closing(sqlite3.connect(sound)) as database:
        columns = [row[1:3] for row in database.execute("PRAGMA table_info(jobs)")][1:]
    used = [offset for offset, byte in enumerate(path.read_bytes()) if byte not in b"\0xy"]
    rounds, served = scale(20, 2000, sanitized=10), 0

    for _ in range(rounds):
        for file in stopped.state.glob("taskpool.db*"):
            file.unlink()
        shutil.copy(sound, path)
        if rng.random() < 0.5:
            offset, byte = rng.choice(used), rng.randbytes(1)
            print(offset, byte)
            overwrite(path, offset, byte)
        else:
            column, type = rng.choice(columns)
            value, id = rng.choice(WRONG_VALUES[type]), rng.choice([1, 2, 3, 4, 63, 64, 65])
            print(sql := f"UPDATE jobs SET {column} = {value} WHERE id IN ({id}, {id} + 1)")
            execute(path, sql)
        served += is_served(stopped)
    figure(f"{rounds} damaged stores: {rounds - served} refused, {served} served, no crash")
