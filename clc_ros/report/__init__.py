"""One self-contained HTML page about a store."""

from clc_ros.report.page import write_report

__all__ = ["write_report"]
