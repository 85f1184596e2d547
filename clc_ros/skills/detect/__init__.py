"""Finds what repeats, and drafts a skill for it."""
