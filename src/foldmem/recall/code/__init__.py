"""The index of a repository's files."""
