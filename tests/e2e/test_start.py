"""What the daemon takes when it starts, and what it refuses to take."""

import grp
import os
import socket
import stat

import pytest

from harness import taskpoold


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def shared_config():
    return f"[daemon]\nsocket_group = {grp.getgrgid(os.getegid()).gr_name}\n"


def test_state_is_private_whatever_the_umask_that_jobs_get(make_daemon):
    daemon = make_daemon(wrapper=["sh", "-c", 'umask 0; exec "$@"', "-"])

    assert daemon.run(shell="umask")["stdout"] == "0000\n"
    assert (mode(daemon.state), mode(daemon.socket)) == (0o700, 0o600)
    assert [path for path in daemon.state.iterdir() if mode(path) & 0o077] == []


def test_group_can_reach_the_socket_and_nothing_beside_it(make_daemon):
    daemon = make_daemon(shared_config(), wrapper=["sh", "-c", 'umask 77; exec "$@"', "-"])
    daemon.run(shell="echo private")

    assert (mode(daemon.state), mode(daemon.socket)) == (0o711, 0o660)
    assert [path for path in daemon.state.iterdir() if mode(path) & 0o077] == [daemon.socket]


def test_socket_out_of_the_groups_reach_gets_a_warning(make_daemon):
    daemon = make_daemon()
    daemon.config_path.write_text(shared_config())
    daemon.restart()
    assert f"chmod 711 {daemon.state}" in daemon.stderr()


def test_missing_directories_are_made(make_daemon):
    daemon = make_daemon(start=False)
    daemon.state = daemon.dir / "var/lib/state"
    daemon.socket = daemon.dir / "run/taskpool/socket"
    daemon.config_path.write_text(f"[daemon]\nsocket = {daemon.socket}\n")
    daemon.start()
    assert daemon.run(shell="echo $TASKPOOL_SOCKET")["stdout"] == f"{daemon.socket}\n"


def test_standard_streams_may_be_closed(make_daemon):
    daemon = make_daemon(wrapper=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "-"])

    assert daemon.run(argv=["echo", "fine"])["stdout"] == "fine\n"
    assert {os.readlink(f"/proc/{daemon.pid}/fd/{fd}") for fd in range(3)} == {"/dev/null"}


def test_anothers_state_directory_is_refused(tmp_path):
    theirs = "/"
    if os.geteuid() == 0:
        theirs = tmp_path
        os.chown(theirs, 4001, 4001)

    done = taskpoold("--config", os.devnull, "--state-dir", theirs)
    assert done.returncode == 1
    assert f"{theirs} belongs to uid" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_file_in_the_sockets_place_is_left_alone(make_daemon):
    daemon = make_daemon(start=False)
    daemon.state.mkdir()
    daemon.socket.write_text("precious")

    done = taskpoold(*daemon.command()[1:])
    assert (done.returncode, daemon.socket.read_text()) == (1, "precious")
    assert f"{daemon.socket} exists, and is not a socket" in done.stderr


def test_another_programs_socket_is_left_alone(make_daemon):
    daemon = make_daemon(start=False)
    daemon.state.mkdir()
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(daemon.socket))
        other.listen()

        done = taskpoold(*daemon.command()[1:])
        assert done.returncode == 1 and daemon.socket.exists()
        assert f"already listening on {daemon.socket}" in done.stderr


@pytest.mark.parametrize("arguments", [["--state-dir", ""], ["--stat-dir", "x"], ["start"]])
def test_wrong_usage_makes_nothing(tmp_path, arguments):
    done = taskpoold(*arguments, cwd=tmp_path, env={"HOME": str(tmp_path)})
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "taskpoold --help" in done.stderr
