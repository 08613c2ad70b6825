"""Facts, and the user's rules that are not facts yet, as lines of a brief or of a pack."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from foldmem.briefing.part import Line, Part, framed_part
from foldmem.briefing.withheld import Withheld
from foldmem.core.facts import Fact, Ticket
from foldmem.core.frames import without_frames
from foldmem.core.text import one_line, utf8_size
from foldmem.core.times import format_day
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.facts import queries, rule_tickets
from foldmem.store import records, turns
from foldmem.store.open_namespace import OpenNamespace

if TYPE_CHECKING:
    from foldmem.recall.packs import Lead
    from foldmem.recall.search import Question

MAX_FACT_MATCHES = 20  # For one question, from each namespace.
MAX_FACTS_FOR_PROMPT = 5
MAX_RULES = 3
RULE_BYTES = 160


def fact_lines(namespace: OpenNamespace, facts: Sequence[Fact], session: str | None) -> list[Line]:
    """Return lines for the facts that apply to this session. Those that an open ticket contradicts are marked."""
    disputed = queries.disputed_ids(namespace) if facts else set()
    found = []
    for fact in facts:
        if fact.scope != "session" or fact.session == session:
            text = f"[disputed] {fact}" if fact.id in disputed else str(fact)
            found.append(Line(fact.id, f"{fact.id} {format_day(fact.at, namespace.settings.zone)}", text))
    return found


def rule_lines(withheld: Withheld) -> list[Line]:
    """Return the plainest of the rules that the user stated and that wait for review, each in the user's words."""
    namespace = withheld.namespace
    found: list[Line] = []
    for ticket in rule_tickets.waiting(namespace):
        words = _users_words(namespace, ticket)
        if ticket.status == "open" and ticket.source and words and withheld.allows(ticket.source, words):
            heading = f"{ticket.source} {format_day(ticket.stated or ticket.at, namespace.settings.zone)}"
            reason = f"it sounds like a standing rule, and waits for review as {ticket.id}"
            found.append(Line(ticket.source, heading, one_line(words, RULE_BYTES), reason))
        if len(found) == MAX_RULES:
            break
    return found


def facts_for(namespace: OpenNamespace, question: "Question", budget: int) -> "list[Lead]":
    """Return the current facts that bear on a question: the best one, and more while they fit a third of the budget."""
    from foldmem.recall.packs import Lead  # A brief needs no search, and need not load it.

    wants_facts = not question.kind or "fact" in str(question.kind).lower()
    if question.role or question.host or not wants_facts:
        return []
    chosen: list[Lead] = []
    bytes_left = budget * BYTES_PER_TOKEN // 3
    for line in fact_lines(namespace, _matching_facts(namespace, question), question.session):
        bytes_left -= utf8_size(line.heading + line.text)
        if chosen and bytes_left < 0:
            break
        chosen.append(Lead(line.id, line.heading, line.text))
    return chosen


def facts_part(namespace: OpenNamespace, prompt: str, session: str, left_out: Collection[str], max_bytes: int) -> Part:
    """Return the few facts that best fit a prompt, in half of `max_bytes`. Those in `left_out` are not replaced."""
    from foldmem.recall.search import Question

    best = _matching_facts(namespace, Question(without_frames(prompt)))[:MAX_FACTS_FOR_PROMPT]
    lines = []
    for line in fact_lines(namespace, best, session):
        if line.id not in left_out:
            lines.append(line._replace(reason="it has the prompt's words"))
    return framed_part("facts that may bear on the request", lines, max_bytes // 2)


def _users_words(namespace: OpenNamespace, rule: Ticket) -> str:
    """Return the sentence that states a rule. If a model worded its ticket, return the message that it cites."""
    if rule.trust != "inferred":
        return rule.text
    from foldmem.activity.person import typed_words

    position = turns.position_of(namespace, rule.source or "")
    if position is None:
        return ""
    return typed_words(turns.load(namespace, [position.row])[0].message)


def _matching_facts(namespace: OpenNamespace, question: "Question") -> list[Fact]:
    """Return the facts of the project and of the user that have the question's words, best first."""
    from foldmem.recall.passages import row_of
    from foldmem.recall.search import search

    fact_question = question._replace(kind="fact", session=None)
    matches = []
    for searched in queries.with_user(namespace):
        if records.fact_rows(searched):
            matches += search(searched, fact_question, MAX_FACT_MATCHES, by_meaning=False)
    matches.sort(key=lambda match: match.score, reverse=True)
    rows = [row_of(match.ref) for match in matches]
    facts_by_row = {
        row: queries.marked_if_stale(namespace, fact) for row, _, fact in records.load_facts(namespace, rows)
    }
    return [facts_by_row[row] for row in dict.fromkeys(rows)]
