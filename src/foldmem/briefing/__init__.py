"""What a model is told without asking: the brief, skills, recall on a prompt, recovery and handoffs.

`assemble.Briefing` puts these together. Nothing here knows one host from another.
"""
