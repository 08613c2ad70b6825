"""The command line, one module per group of commands: parse, call the API, print."""
