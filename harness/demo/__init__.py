"""`harness demo`: both servers at work under a real MCP client, with no internet."""
