"""A simulated drone behind the stand-in autopilot: MAVLink for the state, ROS for the sensors."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from std_msgs.msg import String

from clc_ros.adapters.firmware import FIRMWARES
from clc_ros.adapters.port import Port
from clc_ros.adapters.stand_in import StandIn
from clc_ros.core.address import Address
from clc_ros.core.errors import InputError
from clc_ros.core.schema import Array
from clc_ros.nodes import messages
from clc_ros.nodes.simulator import DroneSimulation


class MavlinkSimulatorNode(DroneSimulation):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files, "sim/odom")
        profile = self.setup().load_profile()
        if not (profile.address and profile.firmware) or self.option("lockstep", True):
            raise InputError(f"{name} needs a MAVLink profile, and -p lockstep:=false")
        default = str(Address.parse(profile.address).other_end("127.0.0.1"))
        wake = self.create_guard_condition(self._receive).trigger
        self._port = Port(Address.parse(self.option("address", default)), time.time, wake)
        firmware = FIRMWARES[profile.firmware]
        self._autopilot = StandIn(self._port.write, firmware, profile.system, profile.anchor)
        self._command = (np.zeros(3), 0.0)
        self.create_subscription(String, "sim/pilot_mode", self._on_switch, 10)

    def command(self) -> tuple[Array, float]:
        return self._command

    def publish(self, stamp: Any) -> None:
        self._receive()
        self._command = self._autopilot.step(messages.seconds(stamp), self.reading)
        super().publish(stamp)

    def close(self) -> None:
        self._port.close()
        super().close()

    def _receive(self) -> None:
        for _, data in self._port.take():
            self._autopilot.receive(time.time(), data)

    def _on_switch(self, mode: Any) -> None:
        try:
            self._autopilot.switch(mode.data)
        except InputError as error:
            self.get_logger().error(str(error))


NODE = MavlinkSimulatorNode
