"""The methods of `Memory`, a module for each subject.

Each method imports what it needs when it is called, so that a command starts with only the code that it runs.
"""
