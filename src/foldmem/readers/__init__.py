"""Readers of other programs' histories and stores, and the registry that lists them."""
