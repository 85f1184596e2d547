"""Campaigns of scenarios against an envelope, judged by a simulator's truth."""
