"""Exchanging bundles with other stores."""
