"""Reading the exports that ChatGPT and Claude.ai let their users download."""
