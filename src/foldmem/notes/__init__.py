"""Notes, and the tree of summaries over them."""
