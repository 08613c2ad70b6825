"""What each provider refuses, from its documentation and its SDK's types. No provider was called to confirm it.

Each module has a `check(body)` that raises `Refused`, and signs replies in a way that its `check` can verify.
"""
