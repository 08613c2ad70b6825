"""The curator's rules, as pure functions: from a ticket and the facts on record to a verdict."""

import re
from collections.abc import Callable, Sequence

from foldmem.core.facts import TENTATIVE_KINDS, Action, Fact, Ticket, TicketStatus
from foldmem.facts.english import claims, keywords
from foldmem.facts.english.equivalence import normal_form

ConflictTest = Callable[[str, str], bool]  # Whether the second statement is likely to overturn the first.

TRUST_RANK = {"inferred": 0, "stale_check_needed": 0, "memory_derived": 1, "verified": 2}  # Trust, as a rank.
DUPLICATE_SKILL_OVERLAP = 0.7  # Two skills that share more than this of their terms are one.


def decide(
    ticket: Ticket, from_tool: bool, current: Sequence[Fact], retired: Sequence[Fact], conflict_test: ConflictTest
) -> Ticket:
    """Return the ticket with its verdict. It comes with its trust, and with the ground for that in `reason`.

    `from_tool` says that its words came from a tool or a file. `retired` are the facts that others have replaced.
    """
    if ticket.scope == "discard":
        return _with_verdict(ticket, "rejected", "discard", "its scope is discard")

    duplicate = _find_duplicate(ticket, current)
    others = [fact for fact in current if fact is not duplicate]
    revised = [fact for fact in others if _revises(ticket, fact)]
    to_replace = _facts_to_replace(ticket, others, revised, has_duplicate=duplicate is not None)
    conflicting = []
    if not to_replace and not duplicate:
        conflicting = _likely_conflicts(ticket, others, retired, conflict_test)

    revised_key = next((fact.key for fact in revised if fact.key), None)
    ticket = ticket._replace(key=ticket.key or revised_key, fact=duplicate.id if duplicate else None)
    is_shared_already = duplicate is not None and duplicate.scope == "team_memory"
    affected = to_replace + conflicting

    if ticket.scope == "team_memory" and not is_shared_already:
        return _with_verdict(ticket, "blocked", "needs_review", "shared memory waits for a person", affected)
    if duplicate and not to_replace:
        return _with_verdict(ticket, "accepted", "merge", f"it repeats {duplicate.id}")
    if from_tool and _is_instruction(ticket):
        return _with_verdict(ticket, "blocked", "needs_review", "an instruction that no person gave", affected)
    if conflicting:
        return _with_verdict(ticket, "open", "needs_review", f"it may conflict with {_ids(conflicting)}", conflicting)
    if to_replace:
        return _decide_replacement(ticket, to_replace)
    return _with_verdict(ticket, "accepted", "promote", "it is new")


def decide_skill(ticket: Ticket, current: Sequence[Fact]) -> Ticket:
    """Return a skill's ticket with its verdict, and with its tags reduced to keyword sets.

    Its trust follows from how it was made, and it comes blocked if it needs review. Skills do not conflict.
    """
    keyword_sets = filter(None, map(keywords.keyword_set, ticket.tags))
    ticket = ticket._replace(tags=tuple(dict.fromkeys(keyword_sets)))
    for skill in current:
        if _is_duplicate_skill(ticket, skill):
            reason = f"it repeats {skill.id}; {ticket.reason}"
            return ticket._replace(status="accepted", action="merge", fact=skill.id, reason=reason)
    if ticket.status == "blocked":
        return ticket
    return ticket._replace(status="accepted", action="promote", reason=f"it is new; {ticket.reason}")


def repeats(new: Ticket | Fact, old: Ticket | Fact) -> bool:
    """Return whether `new` is a duplicate of `old`, and not an update of it.

    The same words are an update if they give a new reason, or assert what was only asked or supposed. So are they if
    they are trusted more and give no reason, since that trust must not vouch for the old reason.
    """
    if old.kind in TENTATIVE_KINDS and new.kind not in TENTATIVE_KINDS:
        return False
    if not _restates(new, old):
        return False
    if not new.why and TRUST_RANK[new.trust] <= TRUST_RANK[old.trust]:
        return True
    return normal_form(new.why) == normal_form(old.why)


def keys_agree(one: Ticket | Fact, other: Ticket | Fact) -> bool:
    """Return False only if the two have different keys. Under two keys, the same words are two facts."""
    return not one.key or not other.key or one.key == other.key


def share_a_key(one: Ticket | Fact, other: Ticket | Fact) -> bool:
    """Return whether both have a key, and it is the same."""
    return bool(one.key) and one.key == other.key


def words_of(record: Ticket | Fact) -> tuple[str, ...]:
    """Return the record's text in a form that is equal for all wordings that say the same."""
    return normal_form(record.text) or (record.text,)


def only_session(record: Ticket | Fact) -> str | None:
    """Return the one session to which the record applies, or None if it applies to all."""
    if record.scope == "session":
        return record.session
    return None


def _decide_replacement(ticket: Ticket, facts: Sequence[Fact]) -> Ticket:
    """Let the ticket replace the facts, unless it is trusted less or was stated earlier than one of them."""
    ids = _ids(facts)
    if ticket.trust != "verified" and any(fact.trust == "verified" for fact in facts):
        return _with_verdict(ticket, "open", "needs_review", f"it is not verified, so it cannot replace {ids}", facts)
    stated = ticket.stated or ticket.at
    if any(stated < (fact.stated or fact.at) for fact in facts):
        return _with_verdict(ticket, "open", "needs_review", f"it dates from before {ids}", facts)
    return _with_verdict(ticket, "accepted", "update", f"it replaces {ids}", facts)


def _with_verdict(
    ticket: Ticket, status: TicketStatus, action: Action, reason: str, replaces: Sequence[Fact] = ()
) -> Ticket:
    replaced_ids = tuple(fact.id for fact in replaces)
    return ticket._replace(status=status, action=action, reason=f"{reason}; {ticket.reason}", rivals=replaced_ids)


def _ids(facts: Sequence[Fact]) -> str:
    return ", ".join(fact.id for fact in facts)


def _find_duplicate(ticket: Ticket, current: Sequence[Fact]) -> Fact | None:
    for fact in current:
        if repeats(ticket, fact) and not _corrects_letter_case(ticket, fact):
            return fact
    return None


def _facts_to_replace(
    ticket: Ticket, others: Sequence[Fact], revised: Sequence[Fact], *, has_duplicate: bool
) -> list[Fact]:
    """Return the facts that the ticket names, and those that it revises.

    If the ticket has a duplicate, only a revised fact that decides the opposite way is replaced.
    """
    to_replace = [fact for fact in others if _names(ticket, fact)]
    for fact in revised:
        is_opposite = fact.rejected != ticket.rejected
        if fact not in to_replace and (is_opposite or not has_duplicate):
            to_replace.append(fact)
    return to_replace


def _likely_conflicts(
    ticket: Ticket, current: Sequence[Fact], retired: Sequence[Fact], conflict_test: ConflictTest
) -> list[Fact]:
    """Return the current facts that the ticket seems to overturn, and those that replaced what it says."""
    replacement_ids = _replacements_of_restated(ticket, retired)
    conflicting = []
    for fact in current:
        both_have_keys = ticket.key and fact.key  # They differ, so the two are about different things.
        may_conflict = not (ticket.rejected or fact.rejected or both_have_keys)
        if fact.id in replacement_ids or (may_conflict and conflict_test(fact.text, ticket.text)):
            conflicting.append(fact)
    return conflicting


def _replacements_of_restated(ticket: Ticket, retired: Sequence[Fact]) -> set[str]:
    """Return the ids of the facts that replaced, directly or in steps, a retired fact that the ticket says again."""
    replaced_by = {fact.id: fact.replaced_by for fact in retired}
    replacement_ids = set()
    for fact in retired:
        if not _restates(ticket, fact):
            continue
        next_id = fact.replaced_by
        while next_id and next_id not in replacement_ids:
            replacement_ids.add(next_id)
            next_id = replaced_by.get(next_id)
    return replacement_ids


def _names(ticket: Ticket, fact: Fact) -> bool:
    """Return whether the ticket names the fact as the one to replace, by its id or its key."""
    return fact.id == ticket.supersedes or share_a_key(ticket, fact)


def _revises(ticket: Ticket, fact: Fact) -> bool:
    """Return whether the ticket has the fact's words, and either reverses the decision or has no other key."""
    if words_of(ticket) != words_of(fact):
        return False
    return fact.rejected != ticket.rejected or keys_agree(ticket, fact)


def _restates(new: Ticket | Fact, old: Ticket | Fact) -> bool:
    """Return whether the two make the same statement, whatever their reasons and their trust."""
    return keys_agree(new, old) and new.rejected == old.rejected and words_of(new) == words_of(old)


def _corrects_letter_case(ticket: Ticket, fact: Fact) -> bool:
    """Return whether a person names the fact to replace and changes a word's case, which matters in a path."""
    if ticket.trust != "verified" or not _names(ticket, fact):
        return False
    new_words = set(re.findall(r"\w+", ticket.text)[1:])  # A capital that opens the sentence does not count.
    old_words = set(re.findall(r"\w+", fact.text)[1:])
    added = set(map(str.lower, new_words - old_words))
    removed = set(map(str.lower, old_words - new_words))
    return not added.isdisjoint(removed)


def _is_instruction(ticket: Ticket) -> bool:
    if ticket.kind == "procedure":
        return True
    return any(claims.is_instruction(text) for text in (ticket.text, ticket.why) if text)


def _is_duplicate_skill(ticket: Ticket, skill: Fact) -> bool:
    """Compare by key, which for an extracted skill names its pitfall and remedy, or else by the skills' terms."""
    if ticket.key and skill.key:
        return ticket.key == skill.key
    new_terms = set(keywords.terms_of(ticket.text))
    old_terms = set(keywords.terms_of(skill.text))
    return len(new_terms & old_terms) > DUPLICATE_SKILL_OVERLAP * len(new_terms | old_terms)
