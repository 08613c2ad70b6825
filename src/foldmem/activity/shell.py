"""Reading a shell command without running it: its parts, the programs in them, and the files that it writes."""

import re
from functools import cached_property
from itertools import islice

LONGEST, MOST_PARTS = 20_000, 100  # Of a command, that are read.

_HEREDOC = r"(?ms)<<-? ?(['\"]?)(\w+)\1([^\n]*)\n(.*?)(?:^[ \t]*\2\r?$|\Z)"
_PIECE = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\([^()]*\)|\d?>&\d|&>|[^\s;&|()])+|&&|\|\||[;&|\n]"""
_WRAPPERS = (
    r"(?:(?:sudo|time|env|nice|npx|bunx|uvx|xvfb-run|timeout \S+|(?:uv|poetry|pipenv|pdm|hatch) run|\w+ exec) )*"
)
_INTERPRETERS = r"python[\d.]*|py|node|ruby|perl|php|bash|sh|zsh|deno|tsx|ts-node"
_CHECKERS = (
    r"py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|mypy|pyright|tsc|ruff|flake8|pylint|eslint"
    r"|(?:run_?)?tests?\b.*|.*[._]test\.\w+|(?:test|check|verify|repro)[\w-]*\.\w+"
)
_RUNNERS = r"npm|pnpm|yarn|bun|cargo|go|make|just|mvnw?|gradlew?|dotnet|mix|rake|swift|zig|bazel|manage\.py|cmake"
_TARGETS = r"-*(?:test|check|build|lint|verify|vet|clippy|typecheck|compile)\b"
_SETTING_UP = (
    r"(?:install|i|ci|add|get|sync|restore|tidy|vendor|download|pull|init|setup|bootstrap|configure|venv|use|login"
    r"|(?:code)?gen(?:erate)?|(?:make)?migrat\w+|upgrade|update|seed|up|start|restart|rebuild|clean"
    r"|source|\.|export|activate|chmod|create(?:db)?)(?:\.\w+)?"
)
_SETTINGS = (
    r"(?i)(?:\.(?:toml|cfg|ini|ya?ml|json|lock|gradle|kts|mod|properties|\w\wproj|mk|cmake)|(?<!\w)pom\.xml|rc|file"
    r"|\.env.*|(?:requirements|constraints|cmakelists).*\.txt|-versions?)$|conf"
)
_LOOKING = (
    "[ ag awk cat cd cut date df diff dir du echo egrep false fd file find findstr grep head id jq less ls lsof "
    "netstat nl pgrep ping printenv printf ps pwd rg sed sleep sort ss stat tail test tr tree true type uname uniq wc "
    "where which whoami xargs Get-ChildItem Get-Command Get-Content Select-String"
)
_HISTORY = "add blame branch diff grep log rev-parse show status"


class Part:
    """One simple command."""

    def __init__(self, text: str, words: list[str]) -> None:
        self.text = text
        self.words = words  # From the program on: without variables, wrappers such as `uv run`, or redirections.

    @cached_property
    def launcher(self) -> list[str]:
        """The interpreter and its flags, if it runs a script or a module."""
        if not re.fullmatch(_INTERPRETERS, _name(self.words[0])) or {"-c", "-e"} & set(self.words[1:3]):
            return []
        return self.words[: next((at for at, word in enumerate(self.words) if at and not word.startswith("-")), 0)]

    @cached_property
    def program(self) -> str:
        """What really runs."""
        return _name(self.words[len(self.launcher)])

    @cached_property
    def arguments(self) -> list[str]:
        return self.words[len(self.launcher) + 1 :]

    @cached_property
    def operands(self) -> set[str]:
        return {word for word in self.arguments if not word.startswith("-")}

    @cached_property
    def verb(self) -> str | None:
        """Its subcommand, if it has one."""
        return next((word for word in self.arguments if not word.startswith("-")), None)

    @cached_property
    def check(self) -> str | None:
        """The name of the tests, linter or build that it runs."""
        if self.is_query:
            return None
        if re.fullmatch(_CHECKERS, self.program):
            return self.program
        targets = (word for word in self.arguments[:3] if re.match(_TARGETS, word))
        target = next(targets, "all" if self.words == ["make"] else None)
        return f"{self.program} {target}" if target and re.fullmatch(_RUNNERS, self.program) else None

    @cached_property
    def runs_tests(self) -> bool:
        """It is a runner of tests, and not one test's own script."""
        return bool(re.search("test|spec|jest|mocha|[tn]ox", self.check or "")) and not re.match(
            "test[_-]", self.program
        )

    @cached_property
    def builds(self) -> bool:
        return bool(re.search(r" -*(?:build|compile|all)", self.check or ""))

    @cached_property
    def sets_up(self) -> bool:
        """It installs, generates, migrates or starts something."""
        verbs = re.split(r"[\s:_-]+", " ".join([self.program, *(w for w in self.arguments[:3] if w[0] != "-")]))
        return any(re.fullmatch(_SETTING_UP, verb) for verb in verbs[:1] + [v for v in verbs[1:] if v != "."])

    @cached_property
    def is_query(self) -> bool:
        """It asks a tool something, or tries out a line of code."""
        is_inline = re.fullmatch(_INTERPRETERS, self.program) and self.words[1:2] in (["-c"], ["-e"])
        asks = {"--help", "--version", "-version", "-h"} & set(self.words) or self.arguments in (["-v"], ["-V"])
        asking = asks or {"list", "ls", "show", "ps", "status", "logs", "info", "version"} & set(self.arguments[:2])
        return bool(is_inline or asking)

    @cached_property
    def written(self) -> str | None:
        """The file that it writes or edits."""
        if self.words[0] in ("sed", "perl") and any(re.match(r"-\w?i|--in-place", word) for word in self.words):
            return self.words[-1]
        if self.words[0] in ("cat", "echo", "printf") and (
            target := re.search(r"(?<![\d&])>>? ?([\w./~-]+)", self.bare)
        ):
            return None if target[1].startswith("/dev/") else target[1]
        return self.words[-1] if self.words[0] in ("tee", "patch", "apply_patch") else None

    @cached_property
    def only_looks(self) -> bool:
        is_history = self.words[0] == "git" and self.verb in _HISTORY.split()
        return (is_history or self.words[0] in _LOOKING.split()) and not self.written

    @cached_property
    def bare(self) -> str:
        """With what is quoted left out."""
        return re.sub(r"""'[^']*'|"(?:\\.|[^"\\])*\"""", "''", self.text)


def parts(command: str) -> list[Part]:
    """Of a pipeline, only the start: the rest filters its output."""
    script = re.sub(r"(?m)^[ \t]*#.*", "", re.sub(_HEREDOC, r"<< \3", command[:LONGEST])).replace("\\\n", " ")
    groups: list[list[str]] = [[]]
    for piece in re.findall(_PIECE, script, re.DOTALL):
        if piece in ("&&", "||", ";", "&", "\n"):
            groups.append([])
        else:
            groups[-1].append(piece)
    starts = (group[: group.index("|")] if "|" in group else group for group in groups if group)
    return [part for part in map(_part, islice(starts, MOST_PARTS)) if part.words]


def documents(command: str) -> list[str]:
    """The text of its here-documents."""
    return [found[4] for found in re.finditer(_HEREDOC, command[:LONGEST])]


def file_name(path: str) -> str:
    return re.split(r"[/\\]", path.strip("'\""))[-1]


def is_settings(path: str) -> bool:
    return bool(re.search(_SETTINGS, file_name(path)))


def is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".rst", ".txt")) and not re.search(r"(?i)requirements|cmakelists", path)


def _name(program: str) -> str:
    return re.sub(r"(?i)\.(?:exe|bat|cmd)$", "", file_name(program))


def _part(pieces: list[str]) -> Part:
    words = pieces[: next((at for at, piece in enumerate(pieces) if re.match(r"[\d&]?[<>]", piece)), None)]
    while words:
        wrapped = re.match(_WRAPPERS, " ".join(words[:8]))
        if not (skipped := 1 if re.match(r"\w+=", words[0]) else wrapped[0].count(" ") if wrapped else 0):
            break
        words = words[skipped:]
    return Part(" ".join(pieces), words)
