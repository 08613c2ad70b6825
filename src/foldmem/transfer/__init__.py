"""Importing files and hosts' transcripts, and exporting a namespace."""
