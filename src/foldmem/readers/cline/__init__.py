"""Reading the tasks of Cline, and of Roo Code, which began as a fork of it."""
