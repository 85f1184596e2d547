"""Readers of logs that other software wrote."""
