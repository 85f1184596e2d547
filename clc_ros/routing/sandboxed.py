"""The dispatcher in charge of a simulated robot, in one process."""

from functools import partial

from clc_ros.core.robot import Command, ReflexReport
from clc_ros.execution.sight import Sight
from clc_ros.routing.dispatcher import Dispatcher
from clc_ros.routing.job import Job
from clc_ros.routing.router import Router
from clc_ros.sim.arm.simulator import ArmReading
from clc_ros.sim.rig import Rig
from clc_ros.sim.simulator import Reading


class Sandboxed:
    def __init__(
        self, router: Router, rig: Rig, counts_runs: bool = False, lockstep: bool = True
    ) -> None:
        """Only if it `counts_runs` does a run change a skill's standing."""
        self.dispatcher = Dispatcher(router, rig.effects, lambda: rig.holding, lockstep=lockstep)
        self.dispatcher.counts_runs = counts_runs
        self.rig, self._sight = rig, Sight(router.envelope)
        rig.loop.observers.append(self._observe)

    def step(self) -> None:
        loop = self.rig.loop
        loop.step(self.dispatcher.step(loop.state, loop.report))

    def run(self, job: Job) -> Job:
        """Raises InputError for what is no task, and UnavailableError if it cannot be taken."""
        self.dispatcher.submit(job)
        self.finish()
        if job.error:
            raise job.error
        return job

    def finish(self) -> None:
        """Until the dispatcher has nothing more to do unasked."""
        while self.dispatcher.busy:
            self.step()

    def _observe(self, reading: Reading | ArmReading, _: Command | None, __: ReflexReport) -> None:
        see, sight, t = self.dispatcher.map.see, self._sight, reading.t
        for name, points in reading.scans.items():
            if isinstance(reading, ArmReading):
                placed = partial(sight.scan, name, points, "world", holding=self.rig.holding)
            else:
                placed = partial(
                    sight.scan, name, points, "mount", attitude=reading.world_from_body
                )
            see(name, t, partial(placed, reading.position))
