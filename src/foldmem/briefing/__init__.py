"""What a model is told without asking: the brief, skills, earlier work and passages, recovery and handoffs.

`assemble.Briefing` puts these together. Nothing here knows one host from another.
"""
