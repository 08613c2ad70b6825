"""The agents that foldmem runs inside, called hosts: installing into them, answering their hooks, and serving MCP."""
