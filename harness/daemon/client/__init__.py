"""The commands that reach a daemon as an agent does: `harness stdio`, `harness files` and a remote shell."""
