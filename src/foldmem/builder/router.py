"""Read a request for an agent: choose between one agent, a team and a package, and find what it leaves unsaid."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from foldmem.builder.blueprint import Mode

DEFAULT_CRITERION = "It does all that the task asks, and nothing else."

_MIN_WORDS_WITHOUT_QUESTIONS = 12
_SIGNS_OF_AN_AGENT = (
    "AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude", ".codex", ".gemini", ".opencode", ".agentlas", "SKILL.md",
)  # fmt: skip

_JOB_TITLE = r"""(?ix) \b (
    accountant | analyst | architect | auditor | coder | coordinator | copywriter | critic | designer | dev | developer
    | editor | engineer | fact.checker | illustrator | implementer | lawyer | manager | marketer | planner | proofreader
    | publisher | recruiter | researcher | reviewer | scientist | scout | strategist | summari[sz]er | tester
    | translator | triager | writer
) s? \b"""

_SPEAKS_OF_A_TEAM = r"""(?ix)
    (?<!research\ ) (?<!analy[sz]e\ ) (?<!review\ ) (?<!\ of\ ) (?<!\ on\ ) (?<!\ at\ ) (?<!\ in\ )  # Not its subject.
    (?: \ban?\  | ^ ) (?: (?!(?:my|our|the|an?)\b) [\w-]+\  ){0,3}?     # "a small research team that…"
        (?P<group> team | crew | squad | company | firm | department | agency | newsroom | studio | bureau | office
                 | organi[sz]ation | consultancy | committee | panel | staff | task\ force )
        (?= \s* (?:$|[,.:;…]) | \ (?:of|that|which|who|whose|where|with|to|for|\w+ing)\b )
    | \b (?:
          multi.?agent | sub.?agents | orchestrat(?:or|es)
        | hands?\ (?:it\ |work\ )? o(?:ff|ver)
        | hand.?offs? (?!\ (?:note|report|doc|summar))
        | (?:qa|quality|approval|review|policy|with|and)\ gates?
        | (?:several|multiple|two|three|four|five|six|[2-9])\ (?:\w+\ )? (?:agents|roles|workers|specialists)
        | one\ (?:agent|bot|role)\b .{1,100}? \b(?:another|a\ second)
        | who\ (?:\w+\ ){1,3} together
    ) \b
    | 团队 | チーム | 팀 | 一[家个]\w{0,6}(?:公司|部门)                   # In Chinese, Japanese and Korean.
"""

# Phrases whose job titles are not roles of the agent.
_NOT_ITS_ROLES = r"""(?ix)
    \b (?:(?:an?|the)\ )? (?:[\w-]+\ )? [\w-]+\ or\ (?:an?\ )? [\w-]+    # Alternatives: "a developer or a designer"
    | \b (?: for | about | helps? | helping | assists? | tells?         # Whom it serves: "for our editors"
           | to (?! \ (?:an?|the)\ (?!(?:\w+\ )?team) )                 # But in "hands it to a writer", that is a role.
           | my | our | the\ user's )
        \ (?:(?:an?|the|my|our)\ )? (?:[\w-]+\ )? [\w-]+
"""

_AN_AGENT = r"(?:[\w-]+\ ){0,3} (?: agents? | workspace | setup | prompts? | skills | plugin )"
_SPEAKS_OF_AN_EXISTING_AGENT = rf"""(?ix)
    ^ re-?package \b
    | \b (?: (?:re-?)?package | convert | migrate | port | clean\ up | share | publish | turn )\ (?:up\ )?
        (?:my|our|this|the\ existing)\ {_AN_AGENT} \b (?!\ \w+s\b)      # "package my Claude setup"
    | \b (?: (?:my|our|this|an?)\ existing | already\ (?:have|built|wrote) )
        \ (?: {_AN_AGENT} | (?:[\w-]+\ )?bot ) \b                       # "our existing support bot"
    | \b {_AN_AGENT}\ (?:that\ )? (?:I|we)\ (?:already\ )? (?:have|built|wrote) \b    # "the prompts that I wrote"
"""

_ONE_NOUN_PHRASE = r"(?ix) an? (?: \ (?!(?:an?|the|one|with|of)\b) [\w-]+ )+"
_IN_QUOTES = r"""(?x) (?P<quote>["'`]) (?P<text>[^\n]+?) (?P=quote)"""
_PUNCTUATION_AFTER_PATH = r"(?<=[\w/])[.,;:)]+$"
_LOOKS_LIKE_A_PATH = r"(?x) \w[/\\] | [/\\]\.?\w | ^\.$"  # bot/, ../bot, .
_WORD = r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+"  # In Chinese and Japanese, two characters count as a word.


class Route(NamedTuple):
    """The mode that a request calls for, why, and the folder to package if it names one."""

    mode: Mode
    reason: str
    source: Path | None = None


class Question(NamedTuple):
    """What to ask the user in order to fill a field of the blueprint."""

    field: str
    text: str
    default: str


_QUESTIONS = (
    Question("audience", "Who is it for?", "the people who work in this folder"),
    Question("criteria", "What must be true of a good result?", DEFAULT_CRITERION),
    Question("checks", "Which command checks its work?", ""),
)


def route(description: str) -> Route:
    """Choose the mode that the description calls for, by the English words in it."""
    existing = re.search(_SPEAKS_OF_AN_EXISTING_AGENT, description)
    for folder in folders_in(description):
        if existing or holds_an_agent(folder):
            return Route("package", f"it names {folder}, which exists already", folder)
    if existing:
        return Route("package", f'it speaks of existing material ("{existing[0]}")')

    roles = roles_in(description)
    people = len(roles)
    if _starts_with_one_person_of_two_titles(description):
        people -= 1
    if people > 1:
        return Route("team", f"it names several roles ({', '.join(roles)})")

    team = re.search(_SPEAKS_OF_A_TEAM, _about_the_agent(description))
    if team and team["group"]:
        return Route("team", f'it asks for a group ("{team["group"]}")')
    if team:
        return Route("team", f'it speaks of roles, gates or handoffs ("{team[0]}")')
    return Route("single", "it names no existing material, no group, and no second role, gate or handoff")


def roles_in(description: str) -> list[str]:
    """Return an id for each job that the description gives to the agent, in order."""
    titles = re.findall(_JOB_TITLE, _about_the_agent(description))
    ids = [re.sub(r"\W", "-", title.lower()) for title in titles]
    return list(dict.fromkeys(ids))


def folders_in(description: str) -> list[Path]:
    """Return the existing folders that the description names by a path, which is in quotes if it has spaces."""
    candidates = [description.strip()]
    candidates += [match["text"] for match in re.finditer(_IN_QUOTES, description)]
    for word in description.split():
        word = re.sub(_PUNCTUATION_AFTER_PATH, "", word)
        if re.search(_LOOKS_LIKE_A_PATH, word):
            candidates.append(word)
    paths = map(os.path.expanduser, candidates)
    return [Path(path) for path in paths if os.path.isdir(path)]


def holds_an_agent(folder: Path) -> bool:
    """Return whether the folder holds an agent's files. A home folder has such files too, and does not count."""
    if folder.resolve() == Path.home().resolve():
        return False
    return any(os.path.exists(folder / name) for name in _SIGNS_OF_AN_AGENT)


def questions_for(description: str) -> tuple[Question, ...]:
    """Return the questions to ask about a short description. A longer one gets none."""
    if len(re.findall(_WORD, description)) < _MIN_WORDS_WITHOUT_QUESTIONS:
        return _QUESTIONS
    return ()


def _about_the_agent(description: str) -> str:
    """Return the description without the phrases that are about other people."""
    return re.sub(_NOT_ITS_ROLES, "…", description)


def _starts_with_one_person_of_two_titles(description: str) -> bool:
    """Return whether the first two job titles share one article, as in "a senior engineer and code reviewer"."""
    titles = list(re.finditer(_JOB_TITLE, description))
    if len(titles) < 2:
        return False
    return re.fullmatch(_ONE_NOUN_PHRASE, description[: titles[1].end()]) is not None
