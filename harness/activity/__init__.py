"""The activity log: what agents did, what the guard refused, and what people decided."""
