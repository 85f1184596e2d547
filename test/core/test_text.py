import os

from clc_ros.core.text import write_text


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_text(pipe, "words")
    assert (pipe.is_fifo(), os.read(reader, 100)) == (True, b"words")
    os.close(reader)


def test_a_link_and_a_files_permissions_outlast_a_write(tmp_path):
    (file := tmp_path / "file").touch(0o600)
    (link := tmp_path / "link").symlink_to(file)
    write_text(link, "words")
    assert (link.is_symlink(), file.read_text()) == (True, "words")
    assert file.stat().st_mode & 0o777 == 0o600
    assert sorted(tmp_path.iterdir()) == [file, link]
