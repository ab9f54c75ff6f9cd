"""A real daemon works on a disk that traces every write. Then, for each sync in the trace, another
daemon is started on what a loss of power just before that sync could have left. It must honour all
that the first had said by then."""

import collections
import itertools
import shutil

import pytest

from disk import FATES, SYNC, WRITE, Platter, drop
from harness import RpcError, until
from torture import all_jobs, check_store, figure, scale

# The states that a job can be found in, once it has been reported in one.
STILL_POSSIBLE = {
    "waiting": {"waiting", "running", "succeeded", "failed", "cancelled"},
    "running": {"running", "succeeded", "failed"},
}

Promise = collections.namedtuple("Promise", "moment id name state attempts")


class Story:
    """Makes calls, and notes what each reply promised and when."""

    def __init__(self, daemon, disk, rng):
        self.daemon, self.disk, self.rng = daemon, disk, rng
        self.promises = []
        self.names = (f"job{number}" for number in itertools.count())
        self.batches = []
        self.doomed = set()  # names of jobs that are removed sooner or later

    def promise(self, id, name, state, attempts=0):
        self.promises.append(Promise(self.disk.now(), id, name, state, attempts))

    def new_job(self, **job):
        name = next(self.names)
        return {"name": name, "key": name, "args": "x" * self.rng.choice([1, 500, 9000]), **job}

    def submit(self, job):
        id = self.daemon.submit(**job)
        self.promise(id, job["name"], "waiting")
        return id, job["name"]

    def submit_a_batch(self):
        jobs = [self.new_job() for _ in range(self.rng.randint(2, 6))]
        self.batches.append({job["name"] for job in jobs})
        for id, job in zip(self.daemon.submit_many(jobs, worker="nobody"), jobs):
            self.promise(id, job["name"], "waiting")

    def run_a_handler(self):
        job = self.daemon.run(**self.new_job(handler="echo"))
        self.promise(job["id"], job["name"], job["state"], job["attempts"])

    def serve_as_a_worker(self):
        id, name = self.submit(self.new_job(worker="us"))
        self.daemon.call("claim", workers=["us"], lease="1h")
        self.promise(id, name, "running", 1)
        self.daemon.call("complete", id=id, attempt=1)
        self.promise(id, name, "succeeded", 1)

    def cancel_and_remove(self):
        id, name = self.submit(self.new_job(worker="nobody"))
        self.doomed.add(name)
        self.daemon.call("cancel", ids=[id])
        self.promise(id, name, "cancelled")
        self.daemon.call("remove", ids=[id])
        self.promise(id, name, "removed")

    def restart(self):
        self.daemon.restart()

    def resend_after_a_kill(self):
        """The next daemon can read a commit that was written and never synced."""
        job = self.new_job(worker="nobody")
        with self.disk.broken(hanging=SYNC):
            self.daemon.connect().send("submit", **job)
            until(self.disk.has_struck)
            self.daemon.kill()
        self.daemon.start()
        self.submit(job)

    def resend_after_a_failure(self):
        job = self.new_job(worker="nobody")
        with self.disk.broken(failing=self.rng.choice([WRITE, SYNC])), pytest.raises(RpcError):
            self.submit(job)
        until(lambda: self.daemon.call("status", sample=1)["store"]["healthy"])
        self.submit(job)

    def tell(self, rounds):
        steps = [self.submit_a_batch, self.run_a_handler, self.serve_as_a_worker,
                 self.cancel_and_remove, self.restart, self.resend_after_a_kill,
                 self.resend_after_a_failure]
        for _ in range(rounds):
            for step in self.rng.sample(steps, len(steps)):
                step()
        self.run_a_handler()
        self.daemon.kill()

    def assert_is_honoured_by(self, survivor, moment):
        jobs = {job["name"]: job for job in all_jobs(survivor)}
        promises = [promise for promise in self.promises if promise.moment < moment]
        for promise in promises:
            job = jobs.get(promise.name)
            if not job:
                assert promise.name in self.doomed, f"lost: {promise}"
                continue
            assert job["id"] == promise.id and job["attempts"] >= promise.attempts
            assert job["state"] in STILL_POSSIBLE.get(promise.state, {promise.state}), promise
        for batch in self.batches:
            assert batch <= jobs.keys() or batch.isdisjoint(jobs)
        assert survivor.submit(worker="nobody") > max((each.id for each in promises), default=0)


def moments_of_danger(disk):
    """Yields the platter just before each sync, and at the end."""
    platter = Platter()
    for event in disk.events():
        if event.operation == SYNC:
            yield event.end, platter
        platter.take(event)
    yield disk.now() + 1, platter


def survive(survivor, files, story, moment):
    shutil.rmtree(survivor.state, ignore_errors=True)
    survivor.state.mkdir()
    for name, content in files.items():
        (survivor.state / name).write_bytes(content)
    survivor.start()
    story.assert_is_honoured_by(survivor, moment)
    survivor.client.close()
    survivor.kill()


def test_what_was_acknowledged_survives_a_loss_of_power_at_any_sync(make_daemon, disk, rng):
    story = Story(make_daemon(env=disk.env), disk, rng)
    story.tell(rounds=scale(1, 20))
    survivor = make_daemon(start=False)
    syncs = losses = 0

    for moment, platter in moments_of_danger(disk):
        syncs += 1
        for fate in scale([drop, rng.choice(FATES[1:])], FATES):
            losses += 1
            survive(survivor, platter.after_power_loss(fate, rng), story, moment)
            if scale(fate is not drop, True):
                assert (check := check_store(survivor.state)).returncode == 0, check.stderr

    assert syncs > 10
    figure(f"{losses} losses of power at {syncs} syncs; {len(story.promises)} replies checked")


@pytest.mark.parametrize("synchronous", ["OFF", "NORMAL"])
def test_with_less_syncing_the_same_check_finds_lost_jobs(make_daemon, disk, rng, synchronous):
    story = Story(make_daemon(env={**disk.env, "DISK_SYNCHRONOUS": synchronous}), disk, rng)
    story.submit_a_batch()
    story.daemon.kill()
    survivor = make_daemon(start=False)

    with pytest.raises(AssertionError, match="lost: "):
        for moment, platter in moments_of_danger(disk):
            survive(survivor, platter.after_power_loss(drop, rng), story, moment)
