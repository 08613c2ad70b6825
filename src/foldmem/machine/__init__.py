"""This machine: its settings, its repositories, and the files that foldmem keeps beside the store."""
