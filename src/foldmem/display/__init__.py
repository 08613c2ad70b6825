"""Results as text, pages and JSON, the same for commands, MCP tools and the server."""
