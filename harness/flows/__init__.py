"""Flows: their files, and the report of a run."""
