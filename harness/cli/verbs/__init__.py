"""One file for each verb of `harness`. Each has `register(app)`, and imports heavy things only when run."""
