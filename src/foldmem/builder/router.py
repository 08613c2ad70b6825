"""Reading a request: which mode it calls for, and what it leaves unsaid."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from foldmem.builder.blueprint import Mode

THIN = 12  # A request of fewer words than this gets questions.
MARKS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude", ".codex", ".gemini", ".opencode", ".agentlas", "SKILL.md")
_ROLES = r"""(?ix)\b( accountant|analyst|architect|auditor|coder|coordinator|copywriter|critic|designer|dev|developer
    |editor|engineer|fact.checker|illustrator|implementer|lawyer|manager|marketer|planner|proofreader|publisher
    |recruiter|researcher|reviewer|scientist|scout|strategist|summari[sz]er|tester|translator|triager|writer )s?\b"""
_TEAM = r"""(?ix) (?:\ban?\ |^) (?:(?!(?:my|our|the)\b)[\w-]+\ ){0,3}?
        (?P<group>team|crew|squad|company(?=\ of)|department|agency|newsroom)
        (?= \s*(?:$|[,.:;…]) | \ (?:of|that|which|who|whose|where|with|to|for|\w+ing)\b )
    | \b(?: multi.?agent | sub.?agents | orchestrat(?:or|es) | hands?\ (?:it\ |work\ )?o(?:ff|ver)
        | hand.?offs?(?!\ (?:note|report|doc|summar)) | (?:qa|quality|approval|review|policy|with|and)\ gates?
        | (?:several|multiple|two|three|four|five|six|[2-9])\ (?:\w+\ )?(?:agents|roles|workers|specialists)
        | one\ (?:agent|bot|role)\b.{1,100}?\b(?:another|a\ second) | who\ (?:\w+\ ){1,3}together )\b
    | 团队|チーム|팀"""
# Whom it serves is not who it is, and neither is "a developer or a designer".
_SERVED = r"""(?ix) \b(?:(?:an?|the)\ )?(?:[\w-]+\ )?[\w-]+\ or\ (?:an?\ )?[\w-]+
    | \b(?:for|about|helps?|helping|assists?|tells?|to(?!\ (?:an?|the)\ (?!(?:\w+\ )?team))|my|our|the\ user's)
        \ (?:(?:an?|the|my|our)\ )?(?:[\w-]+\ )?[\w-]+"""
_MATERIAL = r"(?:[\w-]+\ ){0,3}(?:agents?|workspace|setup|prompts?|skills|plugin)"
_EXISTING = rf"""(?ix) ^re-?package\b
    | \b(?:(?:re-?)?package|convert|migrate|port|clean\ up|share|publish|turn)\ (?:up\ )?(?:my|our|this|the\ existing)
        \ {_MATERIAL}\b(?!\ \w+s\b)
    | \b(?:(?:my|our|this|an?)\ existing|already\ (?:have|built|wrote))\ (?:{_MATERIAL}|(?:[\w-]+\ )?bot)\b
    | \b{_MATERIAL}\ (?:that\ )?(?:I|we)\ (?:already\ )?(?:have|built|wrote)\b"""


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
    if len(roles := roles_in(description)) > 1 + _is_one_person(description):
        return Route("team", f"it names several roles ({', '.join(roles)})")
    if sign := re.search(_TEAM, re.sub(_SERVED, "…", description)):
        return Route("team", f'it speaks of roles, gates or handoffs ("{sign["group"] or sign[0]}")')
    return Route("single", "it names no existing material, and no second role, gate or handoff")


def roles_in(description: str) -> list[str]:
    named = re.findall(_ROLES, re.sub(_SERVED, "…", description))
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


def _is_one_person(description: str) -> bool:
    """Its first two roles share one article, as in "a senior engineer and code reviewer"."""
    end = max((found.end() for found in list(re.finditer(_ROLES, description))[:2]), default=0)
    return bool(re.fullmatch(r"(?i)an?(?: (?!(?:an?|the|one|with|of)\b)[\w-]+)+", description[:end]))
