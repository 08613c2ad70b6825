"""The curator's rules: from a ticket, its evidence and what is believed, to a verdict. No I/O."""

import re
from collections.abc import Callable, Sequence

from foldmem.core.facts import TENTATIVE, Action, Fact, Ticket, TicketStatus
from foldmem.facts.english import claims, keywords
from foldmem.facts.english.equivalence import sense

Clash = Callable[[str, str], bool]  # Whether the second statement is likely to overturn the first.

STANDING = {"inferred": 0, "stale_check_needed": 0, "memory_derived": 1, "verified": 2}
NEARLY_ALL = 0.7


def decide(ticket: Ticket, from_tool: bool, current: Sequence[Fact], retired: Sequence[Fact], clash: Clash) -> Ticket:
    """`ticket` has its trust, and in `reason` the ground for that. `retired` are the forerunners of current facts."""

    def verdict(status: TicketStatus, action: Action, reason: str, rivals: Sequence[Fact] = ()) -> Ticket:
        ids = tuple(fact.id for fact in rivals)
        reason = f"{reason.format(', '.join(ids))}; {ticket.reason}"
        return ticket._replace(status=status, action=action, reason=reason, rivals=ids)

    if ticket.scope == "discard":
        return verdict("rejected", "discard", "its scope is discard")
    same = next((fact for fact in current if repeats(ticket, fact) and not _respells(ticket, fact)), None)
    others = [fact for fact in current if fact is not same]
    named = [f for f in others if f.id == ticket.supersedes or (ticket.key and f.key == ticket.key)]
    revised = [f for f in others if _same_words(ticket, f) and (f.rejected != ticket.rejected or keys_agree(ticket, f))]
    named += [f for f in revised if f not in named and not (same and f.rejected == ticket.rejected)]
    likely = [] if named or same else _likely_rivals(ticket, others, retired, clash)
    ticket = ticket._replace(fact=same and same.id, key=ticket.key or next((f.key for f in revised if f.key), None))
    is_instruction = ticket.kind == "procedure" or any(claims.is_instruction(t) for t in (ticket.text, ticket.why) if t)

    if ticket.scope == "team_memory" and not (same and same.scope == ticket.scope):
        return verdict("blocked", "needs_review", "shared memory waits for a person", named + likely)
    if same and not named:
        return verdict("accepted", "merge", f"it repeats {same.id}")
    if from_tool and is_instruction:
        return verdict("blocked", "needs_review", "an instruction that no person gave", named + likely)
    if likely:
        return verdict("open", "needs_review", "it may conflict with {}", likely)
    if ticket.trust != "verified" and any(fact.trust == "verified" for fact in named):
        return verdict("open", "needs_review", "it is not verified, so it cannot replace {}", named)
    if any((ticket.stated or ticket.at) < (fact.stated or fact.at) for fact in named):
        return verdict("open", "needs_review", "it dates from before {}", named)
    return (
        verdict("accepted", "update", "it replaces {}", named) if named else verdict("accepted", "promote", "it is new")
    )


def decide_skill(ticket: Ticket, current: Sequence[Fact]) -> Ticket:
    """Its trust follows from how it was made, and it comes blocked if there was a doubt. Skills do not conflict."""
    ticket = ticket._replace(tags=tuple(dict.fromkeys(filter(None, map(keywords.cue, ticket.tags)))))
    if twin := next((fact for fact in current if _is_twin(ticket, fact)), None):
        reason = f"it repeats {twin.id}; {ticket.reason}"
        return ticket._replace(status="accepted", action="merge", fact=twin.id, reason=reason)
    if ticket.status == "blocked":
        return ticket
    return ticket._replace(status="accepted", action="promote", reason=f"it is new; {ticket.reason}")


def repeats(ticket: Ticket | Fact, other: Fact | Ticket) -> bool:
    """A new reason makes it an update. So does more trust with no reason, which must not vouch for the old one.

    So does settling what was only asked or supposed.
    """
    if other.kind in TENTATIVE and ticket.kind not in TENTATIVE:
        return False
    leaves_reason = not ticket.why and STANDING[ticket.trust] <= STANDING[other.trust]
    return _restates(ticket, other) and (leaves_reason or sense(ticket.why) == sense(other.why))


def keys_agree(one: Ticket | Fact, other: Fact | Ticket) -> bool:
    """Under two different keys, the same words are two facts."""
    return not (one.key and other.key) or one.key == other.key


def words_of(record: Ticket | Fact) -> tuple[str, ...]:
    return sense(record.text) or (record.text,)


def only_session(record: Ticket | Fact) -> str | None:
    """A fact for a single session leaves all others alone."""
    return record.session if record.scope == "session" else None


def _is_twin(ticket: Ticket, skill: Fact) -> bool:
    """An extracted skill's key names its trap and remedy. Others are compared by their terms."""
    if ticket.key and skill.key:
        return ticket.key == skill.key
    new, old = set(keywords.terms_of(ticket.text)), set(keywords.terms_of(skill.text))
    return len(new & old) > NEARLY_ALL * len(new | old)


def _respells(ticket: Ticket, fact: Fact) -> bool:
    """Letter case can matter, as in a path or a flag. So it counts when a person's words name the fact to replace."""
    is_named = fact.id == ticket.supersedes or bool(ticket.key and ticket.key == fact.key)
    new, old = (re.findall(r"\w+", each.text)[1:] for each in (ticket, fact))
    differs = {word.lower() for word in set(new) - set(old)} & {word.lower() for word in set(old) - set(new)}
    return is_named and ticket.trust == "verified" and bool(differs)


def _restates(ticket: Ticket | Fact, other: Fact | Ticket) -> bool:
    return keys_agree(ticket, other) and ticket.rejected == other.rejected and _same_words(ticket, other)


def _same_words(ticket: Ticket | Fact, other: Fact | Ticket) -> bool:
    return words_of(ticket) == words_of(other)


def _likely_rivals(ticket: Ticket, current: Sequence[Fact], retired: Sequence[Fact], clash: Clash) -> list[Fact]:
    """Those that it clashes with, and those that replaced what it says."""
    successors = {fact.id: fact.replaced_by for fact in retired}
    heirs = set[str | None]()
    for heir in (fact.replaced_by for fact in retired if _restates(ticket, fact)):
        while heir in successors and heir not in heirs:
            heirs.add(heir)
            heir = successors[heir]
        heirs.add(heir)
    open_to_it = (f for f in current if not (f.rejected or ticket.rejected or (ticket.key and f.key)))
    clashing = {fact.id for fact in open_to_it if clash(fact.text, ticket.text)}
    return [fact for fact in current if fact.id in heirs or fact.id in clashing]
