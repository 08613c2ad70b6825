"""Planning folds, making digests and rendering messages. Pure: no I/O."""
