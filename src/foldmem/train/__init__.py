"""Training LoRA adapters for a local model on work that succeeded, and running that model."""
