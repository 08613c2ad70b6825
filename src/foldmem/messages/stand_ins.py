"""What a window sends where a provider needs something that the history lacks."""

NO_RESULT = "[No result was recorded for this call. It may or may not have run.]"
NO_TEXT = "(no text)"
START = "(start)"  # The user's first words, in a history that starts with a reply.
OTHERS_FILE = "[a file that was uploaded to another provider cannot be shown here]"
GEMINI_SIGNATURE = "skip_thought_signature_validator"  # Google documents it, for calls that Gemini did not make.
