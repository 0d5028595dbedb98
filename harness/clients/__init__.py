"""Writing a project's `[mcp.*]` servers into each MCP client's own file."""
