"""The flight modes of PX4 and ArduCopter, under the names that MAVROS gives them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Firmware:
    title: str
    numbers: dict[str, int]  # Each mode's `custom_mode` in a heartbeat.
    guided: str  # The mode that follows our setpoints.
    hover: str
    land: str
    timeout: str  # The parameter that says how long it flies on once setpoints cease.
    lead_in: float  # s of setpoints that must come before the guided mode
    climbs_off_the_ground: bool  # Whether a velocity lifts it, or only a take-off command.

    def mode_name(self, number: int) -> str:
        return next((name for name, n in self.numbers.items() if n == number), f"mode {number}")


def _px4(main: int, sub: int = 0) -> int:
    return main << 16 | sub << 24


PX4 = Firmware(
    "PX4",
    {
        "MANUAL": _px4(1),
        "ALTCTL": _px4(2),
        "POSCTL": _px4(3),
        "AUTO.TAKEOFF": _px4(4, 2),
        "AUTO.LOITER": _px4(4, 3),
        "AUTO.MISSION": _px4(4, 4),
        "AUTO.RTL": _px4(4, 5),
        "AUTO.LAND": _px4(4, 6),
        "ACRO": _px4(5),
        "OFFBOARD": _px4(6),
        "STABILIZED": _px4(7),
    },
    guided="OFFBOARD",
    hover="AUTO.LOITER",
    land="AUTO.LAND",
    timeout="COM_OF_LOSS_T",
    lead_in=1.1,
    climbs_off_the_ground=True,
)
ARDUPILOT = Firmware(
    "ArduPilot",
    {
        "STABILIZE": 0,
        "ACRO": 1,
        "ALT_HOLD": 2,
        "AUTO": 3,
        "GUIDED": 4,
        "LOITER": 5,
        "RTL": 6,
        "LAND": 9,
        "POSHOLD": 16,
        "BRAKE": 17,
    },
    guided="GUIDED",
    hover="BRAKE",  # LOITER would follow the throttle stick, wherever it was left.
    land="LAND",
    timeout="GUID_TIMEOUT",
    lead_in=0.0,
    climbs_off_the_ground=False,
)
FIRMWARES = {"px4": PX4, "ardupilot": ARDUPILOT}
