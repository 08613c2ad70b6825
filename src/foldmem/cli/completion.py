"""The `completion` command. The scripts that it prints ask foldmem itself, so they never go out of date."""

from foldmem.cli import registry
from foldmem.cli.command import Call, command
from foldmem.cli.flags import flag, positional
from foldmem.cli.output import Reply

# Where foldmem offers nothing, each shell completes the name of a file.
SCRIPTS = {
    "bash": """\
_foldmem() {
    local IFS=$'\\n'
    COMPREPLY=($(foldmem completion bash --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null))
}
complete -o default -F _foldmem foldmem""",
    "zsh": """\
_foldmem() {
    local -a found=(${(f)"$(foldmem completion zsh --line="${words[1,CURRENT]}" 2>/dev/null)"})
    compadd -a found || _files
}
compdef _foldmem foldmem""",
    "fish": """\
complete -c foldmem -a '(foldmem completion fish --line=(commandline -cp | string collect) 2>/dev/null)'""",
}


@command(
    "foldmem completion bash",
    positional("shell", "the shell", choices=list(SCRIPTS)),
    flag("--line", "print what may complete this command line, as the scripts do", metavar="TEXT"),
)
def completion(call: Call) -> Reply:
    """Print the script that makes Tab complete commands and flags.

    In ~/.bashrc, put: eval "$(foldmem completion bash)". Do likewise in ~/.zshrc, after compinit.
    In fish's config.fish, put: foldmem completion fish | source
    """
    if call.line is None:
        return Reply({"script": SCRIPTS[call.shell]}, SCRIPTS[call.shell])
    found = completions(call.line)
    return Reply(found, found)


def completions(line: str) -> list[str]:
    """Return the words that the last one of a command line may become."""
    _, *words = line.split() or [""]
    start = words.pop() if words and not line[-1].isspace() else ""
    if words[:1] == ["help"]:
        words = words[1:]
    return sorted({word for word in _next_words(words, start) if word.startswith(start)})


def _next_words(words: list[str], start: str) -> list[str]:
    if not words:
        return ["help", *(name.split()[0] for name in registry.MODULES)]
    family = [name for name in registry.MODULES if name.split()[0] == words[0]]
    if not family:
        return []
    if len(words) == 1 and words[0] not in family and not start.startswith("-"):
        return [name.split()[1] for name in family]

    name = " ".join(words[:2]) if " ".join(words[:2]) in family else family[0]
    actions = registry.command(name).parser(name)._actions
    if start.startswith("-"):
        return [option for action in actions for option in action.option_strings if option.startswith("--")]
    for action in actions:
        if words[-1] in action.option_strings and action.nargs != 0:
            return list(action.choices or ())
    return [choice for action in actions if not action.option_strings for choice in action.choices or ()]
