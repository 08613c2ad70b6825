"""The blueprint: the one typed description of an agent, from which every file of its repo is rendered."""

import re
import unicodedata
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

import tomlkit
import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, JsonValue, model_validator

HOSTS = ("claude-code", "codex", "gemini", "opencode")  # Those that an agent repo has files for.
TEMPLATES = Path(__file__).with_name("templates")
GIT_URL = r"^(?:(?:https?|ssh|git|file)://(?:git@)?[\w.-]*(?::\d+)?/|git@[\w.-]+:)[\w./~-]+$"  # Safe in a shell.
VERSION = r"^\d+\.\d+\.\d+[\w.+-]*$"  # 1.2.0, 1.2.0-rc.1

_TEAM_ORDER = ("hq", "pm", "curator", "policy", "worker", "judge", "qa")
_MAX_ID_LENGTH = 64
_MAX_SLUG_LENGTH = 60  # This leaves an id room for a suffix such as "-2".
_MAX_ROLES = 99  # A role's folder starts with two digits.
_WEB_ADDRESS = r"(?i)https?://[^/\s]\S*$"
_ABSOLUTE_PATH = r"[/~]|\w+:"  # /etc, ~/notes, C:, file:


def lowered(value: object) -> object:
    """Return text in lower case and without surrounding spaces, and any other value as it is."""
    if isinstance(value, str):
        return value.strip().lower()
    return value


def _as_prose(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return re.sub(r"\r\n?", "\n", text).strip()


def _as_one_line(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank")
    return " ".join(_as_prose(text).split())


def _check_watched_source(source: str) -> str:
    if re.match(_WEB_ADDRESS, source):
        return source
    path = PurePosixPath(source.replace("\\", "/"))
    if re.match(_ABSOLUTE_PATH, str(path)) or ".." in path.parts:
        raise ValueError("give an http or https address, or a path inside the repo")
    return source


def _check_host(name: str) -> str:
    if name not in HOSTS:
        raise ValueError(f"it is not a host. Use one of: {', '.join(HOSTS)}")
    return name


def _check_codex_fields(hosts: dict[str, dict[str, JsonValue]]) -> object:
    tomlkit.dumps(hosts.get("codex", {}))  # Codex's files are TOML, which has no null. This raises ValueError for one.
    return hosts


Slug = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=_MAX_ID_LENGTH)]
OneLine = Annotated[str, Field(max_length=8_000), AfterValidator(_as_one_line)]
Prose = Annotated[str, Field(max_length=200_000), AfterValidator(_as_prose)]
Command = Annotated[Prose, Field(min_length=1)]
WatchedSource = Annotated[OneLine, AfterValidator(_check_watched_source)]
Mode = Annotated[Literal["single", "team", "package"], BeforeValidator(lowered)]
RoleKind = Annotated[Literal["hq", "pm", "curator", "policy", "worker", "judge", "qa"], BeforeValidator(lowered)]
Ability = Annotated[Literal["read", "write", "shell", "web"], BeforeValidator(lowered)]
HostName = Annotated[str, AfterValidator(_check_host)]
ExtraFields = dict[str, JsonValue]


class HandWritten(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """A model that people write: an unknown key is refused, a key may have capitals, and an empty one is absent."""

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {lowered(key): value for key, value in given.items() if value is not None}


class Role(HandWritten):
    """One agent of the repo."""

    id: Slug
    kind: RoleKind = "worker"
    description: OneLine = Field(description="When to use this role")
    instructions: Prose = Field("", description="How it works, in Markdown, addressed to it")
    tools: list[Ability] | None = Field(None, description="What it may use. Unset: everything")
    skills: list[Slug] = Field([], description="Ids of the skills that it needs")
    checks: list[Command] = Field([], description="Shell commands that must pass when it returns")
    needs_evidence: bool = Field(True, description="False only if its work leaves no trace in any tool's output")
    hosts: Annotated[dict[HostName, ExtraFields], AfterValidator(_check_codex_fields)] = {}  # For each host's file.


class Skill(HandWritten):
    """A procedure that roles can follow."""

    id: Slug
    description: OneLine = Field(description="What it does, and when to use it")
    instructions: Prose = Field(description="Its steps, in Markdown")
    front_matter: ExtraFields = {}


class Lesson(HandWritten):
    """A line of advice for one role, or for all of them."""

    text: OneLine
    role: Slug | None = None
    source: OneLine | None = None  # The id of the ticket or the fault that `agent evolve` drew it from.


class Blueprint(HandWritten):
    """An agent or a team: its purpose, roles, skills and checks."""

    name: Slug
    version: str = Field("0.1.0", pattern=VERSION)
    repository: str | None = Field(None, pattern=GIT_URL)
    mode: Mode = "single"
    starter: bool = False
    summary: OneLine
    description: Prose = ""
    audience: OneLine | None = None
    instructions: Prose = ""
    criteria: list[OneLine] = []
    checks: list[Command] = []
    ask_first: list[OneLine] = []
    retries: int = Field(2, ge=0, le=10)
    evolve: bool = False
    watch: list[WatchedSource] = []
    roles: list[Role] = Field(min_length=1, max_length=_MAX_ROLES)
    skills: list[Skill] = []
    hosts: dict[HostName, ExtraFields] = {}  # For each host's plugin manifest.
    lessons: list[Lesson] = []

    @model_validator(mode="after")
    def _complete_team(self) -> Self:
        """Take several roles for a team, give a team each standard role that it lacks, and put its roles in order."""
        if "mode" not in self.model_fields_set and len(self.roles) > 1:
            self.mode = "team"
        if self.mode == "team":
            missing = [role for role in _standard_roles() if not self.of_kind(role.kind)]
            self.roles = sorted(self.roles + missing, key=lambda role: _TEAM_ORDER.index(role.kind))
        return self

    @property
    def lead(self) -> Role:
        """Return the role that takes the user's task."""
        return self.roles[0]

    @property
    def all_checks(self) -> list[str]:
        """Return the blueprint's own checks and then every role's, each once."""
        checks = list(self.checks)
        for role in self.roles:
            checks += role.checks
        return list(dict.fromkeys(checks))

    def of_kind(self, kind: RoleKind) -> list[Role]:
        """Return the roles of this kind."""
        return [role for role in self.roles if role.kind == kind]

    def path_of(self, role: Role) -> str:
        """Return the path in the repo of the role's instructions, such as `agents/00-hq/agent.md`."""
        return f"agents/{self.roles.index(role):02}-{role.id}/agent.md"


def slug(text: str, default: str) -> str:
    """Make an id of the text's ASCII letters and digits, or return `default` if it has none."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    words = re.findall(r"[a-z0-9]+", plain)
    return "-".join(words)[:_MAX_SLUG_LENGTH].strip("-") or default


@cache
def _standard_roles() -> list[Role]:
    roles = yaml.safe_load((TEMPLATES / "staff.yaml").read_text("utf-8"))
    return [Role(**fields) for fields in roles]
