"""Build, package, verify and run agent repos: folders of plain files that every coding agent can read."""
