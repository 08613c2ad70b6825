"""Recall by meaning, with embeddings. It needs the `semantic` extra."""
