import fcntl
import mmap
import os
import subprocess
import sys

import pytest

from clc_ros.core.shared_memory import stale_ports, sweep


def test_only_what_a_dead_process_left_is_cleared(tmp_path):
    dead = ["fastrtps_0123456789abcdef", "fastrtps_0123456789abcdef_el", "fastrtps_port7411"]
    dead += ["fastrtps_port7411_el", "sem.fastrtps_port7411_mutex", "__KMP_REGISTERED_LIB_0_0"]
    dead += ["fastrtps_port7000", "sem.fastrtps_port7000_mutex"]
    live = ["fastrtps_port7400", "fastrtps_port7400_sl", f"__KMP_REGISTERED_LIB_{os.getpid()}_0"]
    others = ["camera_el", "camera"]
    for name in dead + live + others:
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    (tmp_path / (starting := "fastrtps_port7413_el")).touch()
    os.utime(tmp_path / starting, (2**32, 2**32))
    (written := tmp_path / "fastrtps_port7001").write_bytes(b"0")
    os.utime(written, (0, 0))
    with (
        (tmp_path / "fastrtps_port7400_sl").open() as held,
        written.open() as file,
        mmap.mmap(file.fileno(), 1, access=mmap.ACCESS_READ),
    ):
        fcntl.flock(held, fcntl.LOCK_SH)
        sweep(tmp_path)
    assert {each.name for each in tmp_path.iterdir()} == {*live, *others, starting, written.name}


def test_a_port_is_stale_while_it_is_free_and_a_peer_holds_its_cleared_segment(tmp_path):
    (port := tmp_path / "fastrtps_port7411").write_bytes(b"0")
    with port.open() as file, mmap.mmap(file.fileno(), 1, access=mmap.ACCESS_READ):
        assert stale_ports(tmp_path) == set()
        port.unlink()
        port.touch()  # Another peer has made it anew.
        assert stale_ports(tmp_path) == {7411}
        (lock := tmp_path / "fastrtps_port7411_el").touch()
        assert stale_ports(tmp_path) == set()
        lock.unlink()
    assert stale_ports(tmp_path) == set()


def test_a_port_of_the_same_name_in_another_container_keeps_nothing_here(tmp_path):
    (port := tmp_path / "fastrtps_port7000").touch()
    os.utime(port, (0, 0))
    hold = "import mmap, os, sys; m = mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 1); input(1)"
    script = 'mount -t tmpfs none "$0" && echo > "$1" && exec "$2" -c "$3" "$1"'
    command = ["unshare", "-rm", "sh", "-c", script, tmp_path, port, sys.executable, hold]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        if not other.stdout.read(1):
            pytest.skip("this needs a mount namespace")
        sweep(tmp_path)
        other.communicate(b"\n")
    assert not port.exists()
