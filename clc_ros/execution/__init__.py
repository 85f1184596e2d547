"""Carries out a plan, and judges the result by what was sensed."""
