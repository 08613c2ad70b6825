"""Looking after a store: erasing, pruning, repairing, and reporting its status."""
