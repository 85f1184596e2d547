import shutil
import subprocess

import pytest

pytestmark = pytest.mark.ros  # These programs come from the colcon build.


def test_the_decoders_survive_fuzzing_and_an_envelope_changes_whole():
    result = subprocess.run([shutil.which("clc_stress_test")], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
