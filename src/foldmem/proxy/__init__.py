"""A local proxy that folds the history in a client's requests, for hosts that have no other way in."""
