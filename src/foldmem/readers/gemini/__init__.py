"""Reading Gemini CLI's chats."""
