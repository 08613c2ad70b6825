"""The blueprint: the one typed source from which every file of an agent repo is rendered."""

import re
import unicodedata
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

import tomlkit
import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, JsonValue, model_validator

from foldmem.core.hosts import HOSTS

TEMPLATES = Path(__file__).with_name("templates")


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _prose(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return re.sub(r"\r\n?", "\n", text).strip()


def _line(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank")
    return " ".join(_prose(text).split())


def _source(text: str) -> str:
    path = PurePosixPath(text.replace("\\", "/"))
    if not re.match(r"(?i)https?://[^/\s]\S*$", text) and (re.match(r"[/~]|\w+:", str(path)) or ".." in path.parts):
        raise ValueError("give an http or https address, or a path inside the repo")
    return text


def _host(name: str) -> str:
    if name not in HOSTS:
        raise ValueError(f"it is not a host. Use one of: {', '.join(HOSTS)}")
    return name


def _fit_for_codex(hosts: dict[str, dict[str, JsonValue]]) -> object:
    tomlkit.dumps(hosts.get("codex", {}))  # TOML has no null.
    return hosts


Slug = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=64)]
Line = Annotated[str, Field(max_length=8_000), AfterValidator(_line)]
Prose = Annotated[str, Field(max_length=200_000), AfterValidator(_prose)]
Command = Annotated[Prose, Field(min_length=1)]
Mode = Annotated[Literal["single", "team", "package"], BeforeValidator(lowered)]
Kind = Annotated[Literal["hq", "pm", "curator", "policy", "worker", "judge", "qa"], BeforeValidator(lowered)]
Ability = Annotated[Literal["read", "write", "shell", "web"], BeforeValidator(lowered)]
HostName = Annotated[str, AfterValidator(_host)]
Extras = dict[str, JsonValue]


class Part(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        """A key may have capitals, and one with no value is as if absent."""
        if not isinstance(given, dict):
            return given
        return {lowered(key): value for key, value in given.items() if value is not None}


class Role(Part):
    id: Slug
    kind: Kind = "worker"
    description: Line = Field(description="When to use this role")
    instructions: Prose = Field("", description="How it works, in Markdown, addressed to it")
    tools: list[Ability] | None = Field(None, description="What it may use. Unset: everything")
    skills: list[Slug] = Field([], description="Ids of the skills that it needs")
    checks: list[Command] = Field([], description="Shell commands that must pass when it returns")
    needs_evidence: bool = Field(True, description="False only if its work leaves no trace in any tool's output")
    hosts: Annotated[dict[HostName, Extras], AfterValidator(_fit_for_codex)] = {}  # More fields for a host's file.


class Skill(Part):
    id: Slug
    description: Line = Field(description="What it does, and when to use it")
    instructions: Prose = Field(description="Its steps, in Markdown")
    front_matter: Extras = {}


class Lesson(Part):
    text: Line
    role: Slug | None = None
    source: Line | None = None  # The ticket or the fault that `evolve` drew it from.


class Blueprint(Part):
    name: Slug
    version: str = Field("0.1.0", pattern=r"^\d+\.\d+\.\d+[\w.+-]*$")
    mode: Mode = "single"
    starter: bool = False
    summary: Line
    description: Prose = ""
    audience: Line | None = None
    instructions: Prose = ""
    criteria: list[Line] = []
    checks: list[Command] = []
    ask_first: list[Line] = []
    retries: int = Field(2, ge=0, le=10)
    evolve: bool = False
    watch: list[Annotated[Line, AfterValidator(_source)]] = []
    roles: list[Role] = Field(min_length=1, max_length=99)
    skills: list[Skill] = []
    hosts: dict[HostName, Extras] = {}  # More fields for one host's manifest.
    lessons: list[Lesson] = []

    @model_validator(mode="after")
    def _staffed(self) -> Self:
        """A team gets each standing role that it lacks."""
        if "mode" not in self.model_fields_set and len(self.roles) > 1:
            self.mode = "team"
        if self.mode == "team":
            lacking = [role for role in _staff() if not self.of_kind(role.kind)]
            order = ["hq", "pm", "curator", "policy", "worker", "judge", "qa"]
            self.roles = sorted([*self.roles, *lacking], key=lambda role: order.index(role.kind))
        return self

    @property
    def lead(self) -> Role:
        """The role that takes the user's task."""
        return self.roles[0]

    def of_kind(self, kind: Kind) -> list[Role]:
        return [role for role in self.roles if role.kind == kind]

    def path_of(self, role: Role) -> str:
        return f"agents/{self.roles.index(role):02}-{role.id}/agent.md"


def slug(text: str, default: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:60].strip("-") or default


@cache
def _staff() -> list[Role]:
    return [Role(**fields) for fields in yaml.safe_load((TEMPLATES / "staff.yaml").read_text("utf-8"))]
