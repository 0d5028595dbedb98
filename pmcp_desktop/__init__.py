"""A private X11 desktop, as an MCP server."""
