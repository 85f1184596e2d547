import shutil
import subprocess

import pytest

pytestmark = pytest.mark.ros  # These programs come from the colcon build.


def test_the_decoders_survive_fuzzing_and_an_envelope_changes_whole():
    result = subprocess.run([shutil.which("clc_stress_test")], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_a_step_does_not_allocate():
    result = subprocess.run([shutil.which("clc_allocation_test")], capture_output=True, text=True)
    assert result.stdout.split() == [
        "allocations=0",
        "counter_works=1",
        "every_mode=1",
        "every_barrier=1",
    ]
