"""Reading the chats of Cursor, from its CLI and its editor."""
