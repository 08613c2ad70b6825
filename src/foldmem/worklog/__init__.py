"""The index of what was done: each tool call's files, command and outcome, and each session's title and ending.

It is derived from the log. `update` keeps it current, and `store/work_*.py` hold its queries.
"""
