"""The HTTP API and the dashboard. They need the `server` extra."""
