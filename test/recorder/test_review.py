import numpy as np
import pytest

from clc_ros.core.incident import Event
from clc_ros.core.robot import ReflexReport
from clc_ros.recorder.flight_recorder import FlightRecorder
from clc_ros.recorder.review import review
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.store import Store

AHEAD = np.array([2.0, 0, 0])


def flying(t):
    return ReflexReport(t, "pass", (), "flight", AHEAD, AHEAD, 2.0, latency=0.0002)


def stopped(t):
    causes = ("emergency_stop",)
    return ReflexReport(t, "stop", causes, "flight", AHEAD, 0 * AHEAD, 2.0, latency=0.0003)


@pytest.mark.parametrize(
    "timeline",
    [
        [flying(5.0), stopped(5.0)],
        [flying(5.0), Event(5.0, "manual", "high"), flying(5.1), stopped(5.5)],
    ],
    ids=["within one step of a simulated clock", "inside an open incident"],
)
def test_a_stop_is_judged_by_the_report_that_answered_it(tmp_path, timeline):
    recorder = FlightRecorder(tmp_path, RecorderSettings())
    for each in timeline:
        (recorder.on_event if isinstance(each, Event) else recorder.on_reflex)(each)
    recorder.close()
    with Store(tmp_path) as store:
        found = review(store, store.incidents()[0])
    assert found["late"].why == "its command left within 0.30 ms of the input"
    assert found["warranted"].why.startswith("at emergency_stop the robot was moving")
