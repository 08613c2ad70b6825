"""The help that lists commands: a short one for a newcomer, and a whole one."""

from foldmem.cli.registry import COMMANDS, command, names_under

TITLE = "foldmem: lossless memory for AI agents"
USAGE = "usage: foldmem COMMAND [--json] [--namespace NAME] [--help]"

# The commands that most people need, as they are typed, each with when to use it.
FIRST_COMMANDS = {
    "Set up": {
        "install": "Connect your coding agents, and import their history",
        "doctor": "Check that it is all working",
    },
    "Look back": {
        "search WORDS": "Find what was said or done, in any session",
        "unfold ID": "Print the exact text behind an id that foldmem showed",
        "timeline": "List the sessions, and what each did",
        "blame FILE": "List the sessions that changed a file, and why",
    },
    "Decide what agents are told": {
        "brief": "Show what a new session is told",
        "pin TEXT": "Add a rule that every session must see",
        "remember TEXT": "Add a fact, which a newer one can replace",
        "tickets": "Review the facts and rules that wait for you",
        "erase": "Remove text for good, such as a secret",
        "serve": "See and correct all of this in a browser",
    },
}


def short_help() -> str:
    """Return the help for a newcomer: the first commands, and then the names of the rest, a line for each family."""
    lines = [TITLE, "", USAGE]
    shown = set()
    for heading, commands in FIRST_COMMANDS.items():
        lines += ["", heading]
        for usage, purpose in commands.items():
            lines.append(f"  {usage:16}{purpose}")
            shown.add(usage.split()[0])

    lines += ["", "More"]
    for heading in COMMANDS:
        first_words = dict.fromkeys(name.split()[0] for name in names_under(heading))
        lines.append(f"  {heading:16}{', '.join(word for word in first_words if word not in shown)}")
    lines += ["", "What each of those does: foldmem help all"]
    lines.append("A command's flags and an example: foldmem COMMAND --help")
    return "\n".join(lines)


def listing(names: list[str]) -> str:
    """Return the help that lists these commands, a line each, under their headings."""
    lines = [TITLE, "", USAGE]
    for heading in COMMANDS:
        listed = [name for name in names_under(heading) if name in names]
        if listed:
            lines += ["", heading]
        for name in listed:
            lines.append(f"  {name:18}{command(name).summary}")
    lines += ["", "example:", f"  {command(names[0]).example}"]
    return "\n".join(lines)
