"""Agent repos: building, packaging, verifying and running them."""
