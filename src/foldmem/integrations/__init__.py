"""Giving memory to a model as tools."""
