"""Infer a blueprint from the instructions, sub-agents, skills and plugin manifests that a workspace already has."""
