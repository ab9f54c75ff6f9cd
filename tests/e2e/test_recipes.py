"""The commands of docs/recipes.md and of the README, run as they are written."""

import json
import re
import subprocess

from harness import PATIENCE, SOURCE
from web import Server, answer


def blocks(page, heading, language):
    section = (SOURCE / page).read_text().partition(f"## {heading}")[2].partition("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.S)


def follow(daemon, heading, page="docs/recipes.md"):
    [script] = blocks(page, heading, "sh")
    done = subprocess.run(["sh", "-ec", script], cwd=daemon.dir, env=daemon.cli_env(), text=True,
                          capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(daemon, name, script):
    (daemon.dir / name).write_text(f"#!/bin/sh\n{script}\n")
    (daemon.dir / name).chmod(0o755)


def test_fetching_retries_what_may_pass_and_collects_the_bodies(daemon):
    with Server() as web:
        urls = [web.url + "/a", web.route("/flaky", answer(503), answer(200, b"late")),
                web.route("/gone", answer(404)), web.url + "/b"]
        (daemon.dir / "urls.txt").write_text("\n".join(urls))
        assert "/gone" in follow(daemon, "Fetch")

    assert sorted(page.read_text() for page in (daemon.dir / "pages").iterdir()) == [
        "late", "ok", "ok"]


def test_training_jobs_share_the_gpus_and_the_big_one_keeps_its_turn(daemon):
    install(daemon, "train", 'echo "$1 $CUDA_VISIBLE_DEVICES" >>started')
    follow(daemon, "Share")

    started = [line.split() for line in (daemon.dir / "started").read_text().splitlines()]
    assert [name for name, _ in started[:2]] == ["small-1", "big"] and len(started) == 6
    assert sorted(started.pop(1)[1].split(",")) == ["0", "1"]
    assert {gpus for _, gpus in started} <= {"0", "1"}


def test_pushes_during_a_deploy_make_one_more(daemon):
    install(daemon, "deploy", """
        echo "$1" >>deployed
        until [ "$1" = api ] || grep -q api deployed; do taskpool status >/dev/null; done""")
    ids = follow(daemon, "Deploy").split()[:4]

    assert ids == ["1", "2", "2", "3"]
    assert sorted((daemon.dir / "deployed").read_text().split()) == ["api", "web", "web"]


def test_a_folded_push_leaves_the_waiting_deploy_as_it_was(daemon):
    for commit in ("old", "new"):
        daemon.cli("submit", "--hold", "--queue", "deploy/web", "--dedupe", "deploy", "--",
                   "./deploy", commit)

    assert [job["summary"] for job in daemon.call("list")["jobs"]] == ["./deploy old"]


def test_a_mended_pipeline_goes_on_from_where_it_failed(daemon):
    [pipeline] = blocks("docs/recipes.md", "Mend", "json")
    (daemon.dir / "pipeline.json").write_text(pipeline)

    assert follow(daemon, "Mend").endswith("5050 in 100 lines\n")
    assert {job["name"]: job["attempts"] for job in daemon.call("list")["jobs"]} == {
        "fetch": 1, "sum": 2, "count": 1, "report": 1}


def test_a_pipeline_with_keys_can_be_mended_in_its_file(daemon):
    def submit(second_step):
        jobs = [{"name": "a", "key": "a", "shell": "echo a >>ran"},
                {"name": "b", "key": "b", "after": ["a"], "shell": second_step},
                {"key": "c", "after": ["b"], "shell": "echo c >>ran"}]
        daemon.cli("submit", "--tag", "nightly", "--file", "-", input=json.dumps(jobs))
        return daemon.cli("wait", "--tag", "nightly").returncode

    assert submit("false") == 1
    daemon.cli("remove", "--tag", "nightly", "--state", "failed,skipped")
    assert submit("echo b >>ran") == 0
    assert (daemon.dir / "ran").read_text().split() == ["a", "b", "c"]


def test_the_readme_shows_commands_that_work(daemon):
    install(daemon, "train", "true")
    (daemon.dir / "a.log").write_text("text")
    output = follow(daemon, "Use it", "README")

    assert output.startswith("Linux\n") and (daemon.dir / "a.log.gz").exists()
    assert json.loads(output.splitlines()[-1])["result"]["state"] == "succeeded"
