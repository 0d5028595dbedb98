"""Calls that wait for a person: their cards, and the permits that spare a card."""
