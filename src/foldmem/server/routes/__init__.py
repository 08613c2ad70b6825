"""The HTTP routes, one module for each subject.

A route function's name is its operation id and its action in the audit log. Its docstring, and the names of the classes
that it takes and returns, are published in the OpenAPI document. A write answers with ids and figures, never with text.
"""
