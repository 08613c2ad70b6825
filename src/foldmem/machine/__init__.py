"""What this machine says: the settings, and which repository a folder belongs to."""
