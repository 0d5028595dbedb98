"""Starting Chromium, or attaching to it, and speaking its protocol. Nothing here knows of pages."""
