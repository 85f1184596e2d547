import signal
import subprocess
import sys

import pytest

from clc_ros.core import interrupts


def test_ctrl_c_waits_for_the_block_and_is_not_lost():
    done = []
    with pytest.raises(KeyboardInterrupt), interrupts.deferred():
        signal.raise_signal(signal.SIGINT)
        done.append(True)
    assert done
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_an_interrupt_that_a_library_wraps_in_its_own_error_ends_a_command_quietly():
    script = """
import os, signal, clc_ros.cli as cli

@cli.app.command()
def wrapped():
    try:
        os.kill(os.getpid(), signal.SIGTERM)
        signal.pause()
    except KeyboardInterrupt as error:
        raise RuntimeError from error

cli.main()
"""
    result = subprocess.run([sys.executable, "-c", script, "wrapped"], capture_output=True)
    assert (result.returncode, result.stderr) == (130, b"")
