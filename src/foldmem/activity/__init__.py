"""What a tool call did: the files that it read or changed, its command, outcome and error. No I/O."""
