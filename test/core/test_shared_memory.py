import fcntl
import mmap
import os

from clc_ros.core.shared_memory import sweep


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
