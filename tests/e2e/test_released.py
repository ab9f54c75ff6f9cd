"""What has been released keeps working. Add files to released/, and never change those there."""

import json
import os
import re
import shutil
import sqlite3
import subprocess

import pytest

from harness import BUILD, SOURCE

RELEASED = SOURCE / "tests/e2e/released"

# These need only keep their type: they tell of the machine, or are text for people.
VARYING = {"text", "message", "user", "version", "pid", "uptime", "wait_p95", "bytes", "busy",
           "cpu", "max_rss"}
TIMES = {"submitted_at", "started_at", "finished_at"}


def assert_kept(now, released, varying, path="reply"):
    """Members may have been added."""
    name = path.rpartition(".")[2]
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in now, f"{path}.{key} is gone"
            assert_kept(now[key], value, varying, f"{path}.{key}")
    elif isinstance(released, list):
        assert len(now) == len(released), path
        for index, (item, value) in enumerate(zip(now, released)):
            assert_kept(item, value, varying, f"{path}[{index}]")
    else:
        assert type(now) is type(released), path
        assert now == released or name in varying and not path.endswith("needs.cpu"), path


def test_a_change_to_what_was_released_is_noticed():
    assert_kept({"id": 1, "pid": 2, "new": 3}, {"id": 1, "pid": 7}, VARYING)
    for changed in ({"id": 2, "pid": 7}, {"id": 1, "pid": "7"}, {"pid": 7}):
        with pytest.raises(AssertionError):
            assert_kept(changed, {"id": 1, "pid": 7}, VARYING)


def test_the_recorded_conversation_goes_as_it_did(daemon):
    text = (RELEASED / "conversation.txt").read_text()
    client = daemon.connect()
    for line in text.splitlines():
        if line.startswith("> "):
            client.send_raw(line[2:].encode())
        else:
            assert_kept(client.receive(), json.loads(line[2:]), VARYING | TIMES, line[:40])
    daemon.await_exit()

    methods = re.findall(r"&(\w+)_method\b", (SOURCE / "src/rpc/methods.c").read_text())
    assert set(methods) <= set(re.findall(r'"method":"(\w+)"', text))


@pytest.fixture(params=sorted(path.name for path in RELEASED.glob("store-*")))
def store(request):
    return RELEASED / request.param


@pytest.fixture
def reopened(make_daemon, store):
    """A daemon on a released store, whose jobs are made this user's."""
    daemon = make_daemon("[daemon]\nkeep_for = 36500d\n[pool cpu]\nsize = 4\n", start=False)
    daemon.state.mkdir()
    for log in store.glob("logs/*/*"):
        copy = daemon.state / log.relative_to(store)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(log, copy)
    database = sqlite3.connect(daemon.state / "taskpool.db")
    database.executescript((store / "taskpool.sql").read_text())
    with database:
        database.execute("UPDATE jobs SET owner = ?", [os.getuid()])
        database.execute("UPDATE pauses SET owner = ? WHERE name = 'stopped'", [os.getuid()])
    database.close()
    daemon.start()
    return daemon


def test_a_released_store_opens_whole(reopened, store):
    released = json.loads((store / "reported.json").read_text())
    now = {"jobs": [reopened.call("get", id=job["id"], spec=True)
                    for job in reopened.call("list")["jobs"][::-1]],
           "pools": [pool for pool in reopened.call("status")["pools"] if not pool["built_in"]]}

    assert_kept(now, released, {"text", "user"})
    assert len({job["state"] for job in released["jobs"]}) == 6
    assert reopened.output(1) == b"caf\xe9"
    assert reopened.output(2, stream="stderr", attempt=1) == b"attempt 1\n"
    subprocess.run([BUILD / "taskpoold", "--config", reopened.config_path, "--state-dir",
                    reopened.state, "--check-store"], check=True)


def test_the_jobs_of_a_released_store_go_on(reopened):
    again = reopened.call("submit", argv=["printf", "%s", {"base64": "Y2Fm6Q=="}], key="once")
    assert again == {"id": 1, "duplicate": True}
    assert reopened.submit(handler="noop", dedupe="same") == 7
    assert reopened.get(reopened.submit(handler="noop", queue="stopped"))["reason"]["kind"] == (
        "paused")
    assert reopened.submit(handler="noop") == 14

    reopened.call("complete", id=5, attempt=1)
    reopened.call("release", name="held")
    assert reopened.call("wait_all", ids=[[5, 8]])["succeeded"] == 4
    assert reopened.output(8) == b"shared " + b"x" * 500 + b"\n"
    assert reopened.call("remove", tag="é") == {"count": 1}
    assert reopened.call("retry", name="failed") == {"count": 1}
    assert reopened.wait(2)["attempts"] == 4
