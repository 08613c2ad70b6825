"""The names of test runners, linters and build tools in each ecosystem, and of the tasks that run them."""

import re

TARGET_ARGUMENTS = 5  # A task's name is among this many arguments, as in `pnpm --filter web run test`.

_CHECKERS = (
    r"py\.?test|unittest|tox|nox|mypy|(?:based)?pyright|ruff|flake8|pylint|pre-commit"
    r"|jest|vitest|mocha|ava|(?:vue-)?tsc|svelte-check|eslint|oxlint|stylelint|biome"
    r"|rspec|rubocop|phpunit|pest|phpstan|psalm|ctest|clang-tidy|bats|shellcheck"
    r"|golangci-lint|staticcheck|gotestsum|swiftlint|ktlint"
)
_TEST_SCRIPTS = r"(?:run_?)?tests?\b.*|.*[._]test\.\w+|(?:test|check|verify|repro|lint)[\w-]*\.\w+"
_RUNNERS = (
    r"npm|pnpm|yarn|bun|deno|nx|turbo|ng|playwright|cargo|go|make|just|mise|task|mage|poe|invoke|hatch"
    r"|mvnw?|gradlew?|sbt|lein|dotnet|mix|rebar3|rake|rails|composer|artisan|manage\.py"
    r"|swift|xcodebuild|flutter|dart|zig|stack|cabal|dune|bazel(?:isk)?|cmake|ninja|meson|nix"
)
# Such as test, test:ci, --build, :app:test, fmt-check and testDebugUnitTest.
_TARGET = (
    r"-*(?:[\w:-]*[:-])?(?:tests?|nextest|spec|e2e|check|build|lint|verify|vet|clippy|typecheck|compile|analy[sz]e)"
    r"(?:[:_A-Z-][\w:-]*)?"
)
_PACKAGE_SUBCOMMANDS = ("install", "i", "add", "remove", "uninstall", "get", "require", "use", "doc", "help")


def check_name(program: str, arguments: list[str]) -> str | None:
    """Return the name of the check that a program runs with these arguments, such as "pytest" or "npm test"."""
    if re.fullmatch(_CHECKERS, program) or re.fullmatch(_TEST_SCRIPTS, program):
        return program
    if program == "make" and not arguments:
        return "make all"
    if not re.fullmatch(_RUNNERS, program):
        return None
    for word in arguments[:TARGET_ARGUMENTS]:
        if word in _PACKAGE_SUBCOMMANDS:
            return None  # What follows is a package, whatever it is called.
        if re.fullmatch(_TARGET, word):
            return f"{program} {word}"
        if re.fullmatch(_CHECKERS, word):
            return word
    return None
