"""The `harness` command, and the parts of a command line that all three programs share."""
