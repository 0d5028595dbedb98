"""The browser's only way out. `guard` is the server's side; `proxy` is the guard's own process."""
