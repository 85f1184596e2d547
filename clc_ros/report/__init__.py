"""What a store says of its robots: one self-contained page, its figures, and tables."""

from clc_ros.report.page import write_report

__all__ = ["write_report"]
