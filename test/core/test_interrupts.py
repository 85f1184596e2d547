import signal

import pytest

from clc_ros.core import interrupts


def test_ctrl_c_waits_for_the_block_and_is_not_lost():
    done = []
    with pytest.raises(KeyboardInterrupt), interrupts.deferred():
        signal.raise_signal(signal.SIGINT)
        done.append(True)
    assert done
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
