"""The index, search and packs. Start reading at search.py."""
