"""A confined Chromium, as an MCP server."""
