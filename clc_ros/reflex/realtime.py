from pydantic import Field

from clc_ros.core.schema import Model
from clc_ros.reflex.quantity import quantity


class Realtime(Model):
    priority: int = quantity("", 0, 99, "The loop's SCHED_FIFO priority; 0 for none", 0)
    cpu: int = quantity("", -1, 1023, "The core that it is pinned to; -1 for any", -1)
    lock_memory: bool = Field(default=False, description="Whether the node is kept out of swap")
