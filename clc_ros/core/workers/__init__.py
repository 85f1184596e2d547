"""Where the jobs of a campaign run. Results do not depend on it."""

from clc_ros.core.workers.pool import Lost
from clc_ros.core.workers.workers import Workers, result_of

__all__ = ["Lost", "Workers", "result_of"]
