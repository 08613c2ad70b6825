"""Replace secrets in text with `[redacted:KIND]`, at one of two levels.

`standard.redact` is for what the log stores. A mistake there is permanent, so it takes only what is surely a secret.
`strict.redact_strictly` is for files that will be published. It starts from the standard level, and takes more.
"""
