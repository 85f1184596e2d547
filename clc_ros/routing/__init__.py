"""Chooses how each task is carried out."""
