"""What a tool call did: the files that it read or changed, its command, its outcome and its error. No I/O.

Start at `calls.Activity`.
"""
