import numpy as np
import pytest

from clc_ros.adapters.firmware import ARDUPILOT, PX4
from clc_ros.adapters.handover import Handover, Stage
from clc_ros.adapters.link import Status, Telemetry


class Autopilot:
    """A link that notes what it is asked, to an autopilot that obeys late, or never."""

    def __init__(self):
        self.telemetry, self.asked = Telemetry(airborne=True), []

    def send_velocity(self, velocity, _):
        self.asked.append(("velocity", bool(velocity.any())))

    def request_mode(self, mode):
        self.asked.append(("mode", mode))

    def request_arming(self):
        self.asked.append(("armed", True))


@pytest.mark.parametrize("firmware", [PX4, ARDUPILOT])
def test_no_order_of_events_overrides_the_pilot_or_arms_unasked(firmware):
    rng, link = np.random.default_rng(0), Autopilot()
    handover, vehicle = Handover(link, firmware), {"mode": "MANUAL", "armed": False}
    invited = may_arm = False
    shown, on_the_way, stages = Status(**vehicle), [], set()
    for t in np.arange(0, 1500, 0.05):
        match rng.integers(150):
            case 0 | 1 | 2:
                idle, arm = handover.stage != Stage.engaging, bool(rng.integers(2))
                if not handover.engage(t, arm):
                    invited, may_arm = True, arm if idle else may_arm
            case 3:
                rng.choice([handover.hover, handover.land, handover.release])(t, "a reason")
            case 4:
                vehicle["mode"] = rng.choice(["MANUAL", "ACRO", vehicle["mode"]])
            case 5:
                vehicle["armed"] = bool(rng.integers(3))
        assert invited or not link.asked
        link.asked.clear()

        statuses = [Status(**vehicle)] if rng.random() < 0.3 else []
        for status in statuses:
            invited &= status.mode == shown.mode or status.mode not in ("MANUAL", "ACRO")
            may_arm &= not status.armed
            shown = status
        handover.step(t, statuses, clear=True)
        handover.command(t, np.ones(3), 0.0)
        stages.add(handover.stage)
        for what, value in link.asked:
            assert invited
            if what == "velocity":
                assert not value or shown == Status(firmware.guided, True)
            else:
                assert statuses and (what == "mode" or may_arm)
                on_the_way.append((what, value))
        link.asked.clear()
        if on_the_way and rng.random() < 0.3:
            vehicle.update([on_the_way.pop(0)][: rng.integers(5)])
    assert stages == set(Stage)
