"""Lasting memory: notes and their tree, tickets, the curator, facts, and the brief."""
