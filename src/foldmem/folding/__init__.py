"""Folding a host's own history: where to cut it, and the map that stands for what is cut."""
