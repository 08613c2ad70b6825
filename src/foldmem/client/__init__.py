"""A client for the server, with those methods of `Memory` and `Session` that an app needs."""
