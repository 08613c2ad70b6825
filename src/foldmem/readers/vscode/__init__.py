"""Reading the chats of Copilot in VS Code."""
