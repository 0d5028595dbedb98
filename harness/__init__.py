"""What the browser, the desktop and the `harness` command share."""
