"""One simple shell command, and what it is for: looking around, writing a file, running a check, or setting up."""

import re
from functools import cached_property

from foldmem.activity.paths import file_name, paths_in

LEADING_ARGUMENTS = 3  # A subcommand or a target, as in `npm run test`, is among this many arguments.
WRAPPER_WORDS = 3  # A wrapper has one or two words, and counts only if another follows.
NAMED_FILES_CHARS = 400  # Past this, or past its first line, a command is usually a script or a file's new content.

# These two are matched against every command, so they are compiled once. The rest are compiled when first needed.
_REDIRECTION = re.compile(r"[\d&]?[<>]")
_VARIABLE_OR_WRAPPER = re.compile(
    r"(?P<variable>\w+=)"
    r"|(?:sudo|time|env|nice|npx|bunx|uvx|xvfb-run|timeout \S+|(?:uv|poetry|pipenv|pdm|hatch) run|\w+ exec"
    r"|do|then|else) "
)
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*\""""
_QUOTED_OR_SUBSTITUTED = rf"""(?s)\$\([^()]*\)|{_QUOTED}|["'].*"""
_OUTPUT_FILE = r"(?<![\d&])>>? ?([\w./~-]+)"
_IN_PLACE_FLAG = r"-\w?i|--in-place"
_INTERPRETERS = r"python[\d.]*|py|node|ruby|perl|php|bash|sh|zsh|deno|tsx|ts-node"
_CHECKERS = (
    r"py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|mypy|pyright|tsc|ruff|flake8|pylint|eslint"
    r"|(?:run_?)?tests?\b.*|.*[._]test\.\w+|(?:test|check|verify|repro)[\w-]*\.\w+"
)
_BUILD_TOOLS = r"npm|pnpm|yarn|bun|cargo|go|make|just|mvnw?|gradlew?|dotnet|mix|rake|swift|zig|bazel|manage\.py|cmake"
_CHECK_TARGETS = r"-*(?:test|check|build|lint|verify|vet|clippy|typecheck|compile)\b"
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
# fmt: on
_TIDYING_PROGRAMS = {"chmod", "cp", "export", "mkdir", "mv", "rm", "set", "source", "touch"}
_SHELL_KEYWORDS = {"case", "do", "done", "elif", "else", "esac", "fi", "for", "if", "then", "until", "while"}
_LOOKING_GIT_SUBCOMMANDS = {"add", "blame", "branch", "diff", "grep", "log", "rev-parse", "show", "status"}
_QUERY_FLAGS = {"--help", "--version", "-version", "-h"}
_QUERY_SUBCOMMANDS = {"list", "ls", "show", "ps", "status", "logs", "info", "version"}
_INLINE_CODE_FLAGS = {"-c", "-e"}


class Command:
    """One simple command. The examples below are for `CI=1 uv run python -m pytest -x tests/ > log`."""

    def __init__(self, text: str, words: list[str], prefix: list[str]) -> None:
        self.text = text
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
    def check(self) -> str | None:
        """The name of the tests, linter or build that the command runs, such as "pytest" or "npm test"."""
        if self.is_query:
            return None
        if re.fullmatch(_CHECKERS, self.program):
            return self.program
        if self.words == ["make"]:
            return "make all"
        if re.fullmatch(_BUILD_TOOLS, self.program):
            for word in self.arguments[:LEADING_ARGUMENTS]:
                if re.match(_CHECK_TARGETS, word):
                    return f"{self.program} {word}"
        return None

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

    @cached_property
    def is_query(self) -> bool:
        """Whether the command asks a tool for its help, version or state, or tries out a line of code."""
        if re.fullmatch(_INTERPRETERS, self.program) and _INLINE_CODE_FLAGS.intersection(self.words[1:2]):
            return True
        if _QUERY_FLAGS.intersection(self.words) or self.arguments in (["-v"], ["-V"]):
            return True
        return bool(_QUERY_SUBCOMMANDS.intersection(self.arguments[:2]))

    @property
    def is_housekeeping(self) -> bool:
        """Whether the command only tidies files or the environment, or is shell syntax such as `for` or `{`."""
        first = self.words[0]
        return first in _TIDYING_PROGRAMS or first in _SHELL_KEYWORDS or not re.match(r"[\w./]", first)

    def _written_file(self) -> str | None:
        """Return the file that the command is there to write or edit, if it plainly names one."""
        if self._edits_last_argument():
            path = self.words[-1].strip("'\"")
            is_plain = len(self.words) > 1 and not path.startswith("-") and "$" not in path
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
        return self.words[0] in _LOOKING_PROGRAMS and not self.writes


def parse_command(tokens: list[str]) -> Command | None:
    """Return the command that these words make, or None if they run no program, as a bare `A=1` does not."""
    unredirected = _before_redirections(tokens)
    words = _without_prefixes(unredirected)
    if not words:
        return None
    return Command(" ".join(tokens), words, prefix=unredirected[: -len(words)])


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
