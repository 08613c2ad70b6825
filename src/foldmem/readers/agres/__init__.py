"""Reading the database of agres, of either version."""
