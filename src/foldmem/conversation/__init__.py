"""A live session: appending turns, forking, taking windows, unfolding and pinning."""
