"""The reflex's node. The loop is C++; Python keeps the parameters, the reset and the latch file."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from _clc_loop import DroneLoop
from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

from clc_ros.core.errors import UnavailableError
from clc_ros.nodes.runtime import StackNode
from clc_ros.reflex.drone import to_native
from clc_ros.reflex.envelope import Envelope


class ReflexNode(StackNode):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        envelope = to_native(self.settings(Envelope, "reflex"))
        if self.option("pausing_clock", False) is True:
            envelope.clock_timeout = float("inf")
        self._latch_file = self._latch_path()
        self._saved = self._latch_file.exists()
        if self._saved:
            self.get_logger().warning("the emergency stop is still latched; call reflex/reset")
        use_sim_time = self.get_parameter("use_sim_time").value
        self._loop = DroneLoop(self.handle.pointer, envelope, use_sim_time, self._saved)
        self.create_service(Trigger, "reflex/reset", self._reset)

    def work(self, executor: SingleThreadedExecutor) -> None:
        executor.spin_once(timeout_sec=0.01)
        self._save_latch()
        if self._loop.failure:
            raise UnavailableError(f"the reflex's loop has ended: {self._loop.failure}")

    def close(self) -> None:
        self._save_latch()
        self._loop.close()

    def _reset(self, _: Any, response: Any) -> Any:
        response.success = self._loop.reset()
        response.message = "cleared" if response.success else "emergency_stop is still true"
        self._save_latch()
        return response

    def _latch_path(self) -> Path:
        home = Path(os.environ.get("ROS_HOME") or Path.home() / ".ros")
        name = quote(self.get_fully_qualified_name(), safe="")
        return home / "clc" / f"{self.context.get_domain_id()}{name}.latched"

    def _save_latch(self) -> None:
        latched = self._loop.latched
        if latched == self._saved:
            return
        self._saved = latched
        try:
            self._latch_file.parent.mkdir(parents=True, exist_ok=True)
            if latched:
                self._latch_file.touch()
            else:
                self._latch_file.unlink(missing_ok=True)
            folder = os.open(self._latch_file.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
        except OSError as error:
            self.get_logger().error(f"the latch will not survive a restart: {error}")
        self.get_logger().warning("emergency stop latched" if latched else "emergency stop reset")


NODE = ReflexNode
