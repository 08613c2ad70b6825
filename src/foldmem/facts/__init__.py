"""Tickets, the curator that judges them, the facts that result, and tasks."""
