"""Indexing a repository's files, so that search finds code."""
