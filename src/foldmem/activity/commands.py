"""One simple shell command, and what it is for: looking around, writing a file, running a check, or setting up."""

import re
from functools import cached_property

from foldmem.activity.checks import check_name
from foldmem.activity.paths import file_name, paths_in

LEADING_ARGUMENTS = 3  # A subcommand or a target, as in `npm run test`, is among this many arguments.
WRAPPER_WORDS = 3  # A wrapper has one or two words, and counts only if another follows.
NAMED_FILES_CHARS = 400  # Past this, or past its first line, a command is usually a script or a file's new content.

# These two are matched against every command, so they are compiled once. The rest are compiled when first needed.
_REDIRECTION = re.compile(r"[\d&]?[<>]")
_VARIABLE_OR_WRAPPER = re.compile(
    r"(?P<variable>\w+=)"
    r"|(?:sudo|time|env|nice|npx|bunx|uvx|xvfb-run|timeout \S+|(?:uv|poetry|pipenv|pdm|hatch|pixi|rye) run"
    r"|\w+ exec|--|do|then|else) "
)
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*\""""
_QUOTED_OR_SUBSTITUTED = rf"""(?s)\$\([^()]*\)|{_QUOTED}|["'].*"""
_OUTPUT_FILE = r"(?<![\d&])>>? ?([\w./~-]+)"
_SENDING_FLAG = r"-[XfF]|--(?:method|field|raw-field|input)"
_IN_PLACE_FLAG = r"-\w?i|--in-place"
_INTERPRETERS = r"python[\d.]*|py|node|ruby|perl|php|bash|sh|zsh|deno|tsx|ts-node"
_PLAIN_FILE = r"[^-$*?{`][^$*?{`]*\.\w+"  # No flag, pattern or variable, and hardly a folder.
_SETUP_VERBS = (
    r"(?:install|i|ci|add|get|sync|restore|tidy|vendor|download|pull|init|setup|bootstrap|configure|venv|use|login"
    r"|(?:code)?gen(?:erate)?|(?:make)?migrat\w+|upgrade|update|seed|up|start|restart|rebuild|clean"
    r"|source|export|activate|chmod|create(?:db)?)(?:\.\w+)?"
)

# fmt: off
_LOOKING_PROGRAMS = {
    "[", "ag", "awk", "cat", "cd", "cut", "date", "df", "diff", "dir", "du", "echo", "egrep", "false", "fd", "file",
    "find", "findstr", "grep", "head", "id", "jq", "less", "ls", "lsof", "netstat", "nl", "pgrep", "ping", "printenv",
    "printf", "ps", "pwd", "rg", "sed", "sleep", "sort", "ss", "stat", "tail", "test", "tr", "tree", "true", "type",
    "uname", "uniq", "wc", "where", "which", "whoami", "xargs",
    "Get-ChildItem", "Get-Command", "Get-Content", "Select-String",
}
_LOOKING_GIT_SUBCOMMANDS = {
    "add", "blame", "branch", "cat-file", "check-ignore", "describe", "diff", "diff-tree", "for-each-ref", "grep",
    "log", "ls-files", "ls-remote", "ls-tree", "merge-base", "reflog", "rev-list", "rev-parse", "shortlog", "show",
    "show-ref", "status",
}
_SHELL_KEYWORDS = {
    "break", "case", "continue", "do", "done", "elif", "else", "esac", "exit", "fi", "for", "if", "then", "until",
    "while",
}
# fmt: on
_TIDYING_PROGRAMS = {"chmod", "cp", "export", "mkdir", "mv", "rm", "rmdir", "set", "source", "touch"}
_QUERY_FLAGS = {"--help", "--version", "-version", "-h"}
_QUERY_SUBCOMMANDS = {"list", "ls", "show", "ps", "status", "logs", "info", "version", "view", "diff", "doc", "help"}
_INLINE_CODE_FLAGS = {"-c", "-e"}


class Command:
    """One simple command. The examples below are for `CI=1 uv run python -m pytest -x tests/ > log`."""

    def __init__(self, text: str, words: list[str], prefix: list[str], piped_to: list[str]) -> None:
        self.text = text
        self.piped_to = piped_to  # The words after a `|`, if there is one.
        self.prefix = prefix  # CI=1 uv run
        self.words = words  # python -m pytest -x tests/
        # A digest needs these of every command, and plain attributes are the quickest.
        self.written_file = self._written_file()
        self.writes = self._writes()
        self.only_looks = self._only_looks()

    @cached_property
    def launcher(self) -> list[str]:
        """The interpreter and its flags, if the command runs a script or a module: `python -m`."""
        if not re.fullmatch(_INTERPRETERS, _program_name(self.words[0])):
            return []
        if _INLINE_CODE_FLAGS.intersection(self.words[1:3]):
            return []
        for index, word in enumerate(self.words[1:], start=1):
            if not word.startswith("-"):
                return self.words[:index]
        return []

    @cached_property
    def program(self) -> str:
        """The name of what really runs: `pytest`."""
        return _program_name(self.words[len(self.launcher)])

    @cached_property
    def arguments(self) -> list[str]:
        """The words after the program: `-x tests/`."""
        return self.words[len(self.launcher) + 1 :]

    @cached_property
    def operands(self) -> set[str]:
        """The arguments that are not flags: `tests/`."""
        return set(_without_flags(self.arguments))

    @cached_property
    def subcommand(self) -> str | None:
        """The first argument that is not a flag, such as `commit` in `git commit`."""
        arguments = self.arguments
        while self.program == "git" and arguments[:1] in (["-C"], ["-c"]):  # Each of these takes a value.
            arguments = arguments[2:]
        return next(iter(_without_flags(arguments)), None)

    @cached_property
    def unquoted(self) -> str:
        """The command's text with everything in quotes emptied, so that a search finds only shell syntax."""
        return re.sub(_QUOTED, "''", self.text)

    @property
    def invocation(self) -> str:
        """The command without its redirections, which is how the index lists it."""
        return " ".join([*self.prefix, *self.words])

    @property
    def outline(self) -> str:
        """The command without variables or redirections, and with "…" for what is quoted or substituted."""
        wrappers = [word for word in self.prefix if "=" not in word and word not in _SHELL_KEYWORDS]
        return re.sub(_QUOTED_OR_SUBSTITUTED, "…", " ".join([*wrappers, *self.words]))

    @property
    def named_files(self) -> list[str]:
        """The words at the start of the command that look like paths of files."""
        first_line = self.text[:NAMED_FILES_CHARS].partition("\n")[0]
        return paths_in(first_line)

    @cached_property
    def moved_or_removed(self) -> list[str]:
        """The files that `mv`, `rm`, `git mv` or `git rm` plainly names."""
        if self.words[0] not in ("mv", "rm") and not (self.words[0] == "git" and self.subcommand in ("mv", "rm")):
            return []
        if "--cached" in self.words:
            return []
        unquoted = [word.strip("'\"") for word in self.words[1:]]
        return [word for word in unquoted if re.fullmatch(_PLAIN_FILE, word)]

    @cached_property
    def check(self) -> str | None:
        """The name of the tests, linter or build that the command runs, such as "pytest" or "npm test"."""
        if self.is_query:
            return None
        return check_name(self.program, self.arguments)

    @cached_property
    def runs_tests(self) -> bool:
        """Whether the program is a test runner, as opposed to one test's own script."""
        if not self.check or re.match("test[_-]", self.program):
            return False
        return bool(re.search("test|spec|jest|mocha|[tn]ox", self.check))

    @cached_property
    def builds(self) -> bool:
        """Whether the command builds or compiles the project."""
        return bool(re.search(r" -*(?:build|compile|all)", self.check or ""))

    @cached_property
    def sets_up(self) -> bool:
        """Whether the command installs, generates, migrates or starts something."""
        if self.program == ".":  # The short form of `source`.
            return True
        leading = [self.program, *_without_flags(self.arguments[:LEADING_ARGUMENTS])]
        words = re.split(r"[\s:_-]+", " ".join(leading))
        return any(re.fullmatch(_SETUP_VERBS, word) for word in words)

    @property
    def runs_inline_code(self) -> bool:
        """Whether the command tries out a line of code, as `python -c` does."""
        return bool(_INLINE_CODE_FLAGS.intersection(self.words[1:2]) and re.fullmatch(_INTERPRETERS, self.program))

    @cached_property
    def is_query(self) -> bool:
        """Whether the command asks a tool for its help, version or state, or tries out a line of code."""
        if self.runs_inline_code:
            return True
        if _QUERY_FLAGS.intersection(self.words) or self.arguments in (["-v"], ["-V"]):
            return True
        if self.words[:2] == ["gh", "api"]:
            return not any(re.match(_SENDING_FLAG, word) for word in self.words)
        return bool(_QUERY_SUBCOMMANDS.intersection(self.arguments[:2]))

    @property
    def only_reports(self) -> bool:
        """Whether the command is a query, or is run just to search its output."""
        return self.is_query or self.piped_to[:1] in (["grep"], ["rg"])

    @property
    def is_shell_syntax(self) -> bool:
        """Whether this is no command at all, but a piece of syntax such as `for` or `{`."""
        return self.words[0] in _SHELL_KEYWORDS or not re.match(r"[\w./]", self.words[0])

    @property
    def is_housekeeping(self) -> bool:
        """Whether the command only tidies files or the environment, or is shell syntax such as `for` or `{`."""
        return self.words[0] in _TIDYING_PROGRAMS or self.is_shell_syntax

    def _written_file(self) -> str | None:
        """Return the file that the command is there to write or edit, if it plainly names one."""
        if self._edits_last_argument():
            path = self.words[-1].strip("'\"")
            is_plain = len(self.words) > 1 and not re.search(r"^-|[$*]", path)
            return path if is_plain else None
        if self.words[0] in ("cat", "echo", "printf") and ">" in self.text:
            target = re.search(_OUTPUT_FILE, self.unquoted)
            if target and not target[1].startswith("/dev/"):
                return target[1]
        return None

    def _edits_last_argument(self) -> bool:
        if self.words[0] in ("sed", "perl"):
            return any(re.match(_IN_PLACE_FLAG, word) for word in self.words)
        return self.words[0] in ("tee", "patch")

    def _writes(self) -> bool:
        """Say whether writing or editing a file is all that the command is for."""
        return bool(self.written_file) or self._edits_last_argument() or self.words[0] == "apply_patch"

    def _only_looks(self) -> bool:
        """Say whether the command only looks around, as `ls`, `cd` and `git log` do."""
        if self.words[0] == "git":
            return self.subcommand in _LOOKING_GIT_SUBCOMMANDS
        if "run" in self.prefix:  # In `pdm run test`, that is a task's name.
            return False
        program = self.words[0].removeprefix("/usr").removeprefix("/bin/")
        return program in _LOOKING_PROGRAMS and not self.writes


def parse_command(pipeline: list[str]) -> Command | None:
    """Return the first command of a pipeline, or None if it runs no program, as a bare `A=1` does not."""
    pipe = pipeline.index("|") if "|" in pipeline else len(pipeline)
    tokens = pipeline[:pipe]
    unredirected = _before_redirections(tokens)
    words = _without_prefixes(unredirected)
    if not words:
        return None
    return Command(" ".join(tokens), words, prefix=unredirected[: -len(words)], piped_to=pipeline[pipe + 1 :])


def _before_redirections(tokens: list[str]) -> list[str]:
    for index, token in enumerate(tokens):
        if _REDIRECTION.match(token):
            return tokens[:index]
    return tokens


def _without_prefixes(words: list[str]) -> list[str]:
    """Drop what comes before the program: variables such as `CI=1`, and wrappers such as `sudo` or `uv run`."""
    while prefix := _VARIABLE_OR_WRAPPER.match(" ".join(words[:WRAPPER_WORDS])):
        word_count = 1 if prefix["variable"] else prefix[0].count(" ")
        words = words[word_count:]
    return words


def _without_flags(words: list[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]


def _program_name(path: str) -> str:
    return re.sub(r"(?i)\.(?:exe|bat|cmd)$", "", file_name(path))
