"""Reading a request: which mode it calls for, and what it leaves unsaid."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from foldmem.builder.blueprint import Mode

THIN = 12  # A request of fewer words than this gets questions.
MARKS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude", ".codex", ".gemini", ".opencode", ".agentlas", "SKILL.md")
_ROLES = (
    r"(?i)\b(analyst|architect|auditor|coder|copywriter|critic|designer|developer|editor|engineer|fact.checker|illustrator"
    r"|implementer|marketer|planner|proofreader|publisher|researcher|reviewer|strategist|summari[sz]er|tester|translator"
    r"|triager|writer)s?\b"
)
_TEAM = (
    r"(?i)\b(?:team|crew|squad|company|department|agency|newsroom|multi.?agent|orchestrat\w+|hand.?offs?"
    r"|hands? (?:it |work )?o(?:ff|ver)|(?:qa|quality|approval|review|policy) gates?|gates"
    r"|(?:several|multiple|two|three|four|five|[2-9]) (?:\w+ )?(?:agents|roles|workers|specialists))\b|团队|チーム|팀"
)
# Whom it serves is not who it is.
_SERVED = (
    r"(?i)\b(?:for|helps?|helping|assists?|tells?|to|my|our|the user's) (?:(?:an?|the|my|our) )?(?:[\w-]+ )?[\w-]+"
)
_EXISTING = (
    r"(?i)\b(?:re-?package|(?:package|convert|migrate|port|clean up|share|publish) (?:up )?(?:my|our|this|the existing)"
    r"|(?:my|our|this|an?) existing) (?:[\w-]+ ){0,3}(?:agents?|workspace|setup|prompts?|skills|plugin|bot)\b"
    r"|^re-?package\b"
)


class Route(NamedTuple):
    mode: Mode
    reason: str
    source: Path | None = None


class Question(NamedTuple):
    field: str  # Of the blueprint.
    text: str
    default: str


QUESTIONS = (
    Question("audience", "Who is it for?", "the people who work in this folder"),
    Question("criteria", "What must be true of a good result?", "It does all that the task asks, and nothing else."),
    Question("checks", "Which command checks its work?", ""),
)


def route(description: str) -> Route:
    folders, existing = folders_in(description), re.search(_EXISTING, description)
    if found := next((folder for folder in folders if existing or has_material(folder)), None):
        return Route("package", f"it names {found}, which exists already", found)
    if existing:
        return Route("package", f'it speaks of existing material ("{existing[0]}")')
    if len(roles := roles_in(description)) > 1:
        return Route("team", f"it names several roles ({', '.join(roles)})")
    if sign := re.search(_TEAM, re.sub(_SERVED, _unless_built, description)):
        return Route("team", f'it speaks of roles, gates or handoffs ("{sign[0]}")')
    return Route("single", "it names no existing material, and no second role, gate or handoff")


def roles_in(description: str) -> list[str]:
    named = re.findall(_ROLES, re.sub(_SERVED, _unless_built, description))
    return list(dict.fromkeys(re.sub(r"\W", "-", role.lower()) for role in named))


def folders_in(description: str) -> list[Path]:
    """Those that it names by a path, in quotes if that has spaces."""
    quoted = [text for _, text in re.findall(r"""(["'`])([^\n]+?)\1""", description)]
    words = [re.sub(r"(?<=[\w/])[.,;:)]+$", "", word) for word in description.split()]
    named = [description.strip(), *quoted, *(word for word in words if re.search(r"\w[/\\]|[/\\]\.?\w|^\.$", word))]
    return [Path(path) for path in map(os.path.expanduser, named) if os.path.isdir(path)]


def has_material(folder: Path) -> bool:
    """A home has hosts' folders too, and is nobody's agent."""
    return folder.resolve() != Path.home().resolve() and any(os.path.exists(folder / mark) for mark in MARKS)


def questions_for(description: str) -> tuple[Question, ...]:
    words = len(re.findall(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+", description))
    return QUESTIONS if words < THIN else ()


def _unless_built(served: re.Match[str]) -> str:
    """What is handed "to a writer" goes to a role."""
    return served[0] if re.match(r"(?i)to (?:an?|the) (?!(?:\w+ )?team)", served[0]) else " "
