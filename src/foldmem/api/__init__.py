"""The methods of `Memory`, by subject. Each imports its machinery when called, to keep start-up short."""
