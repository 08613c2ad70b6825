"""Adapters: training them on what worked, and using them."""
