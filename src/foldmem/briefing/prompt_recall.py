"""Recall on a prompt, which nobody asked for: so only what is clearly relevant, and usually nothing."""

import re
from collections.abc import Collection
from itertools import islice

from foldmem.core.frames import without_frames
from foldmem.core.times import now
from foldmem.recall import items, packs
from foldmem.recall.candidates import Filter, Finder, Found
from foldmem.recall.duplicates import newer_first, without_copies
from foldmem.recall.passages import passages
from foldmem.recall.query import parse
from foldmem.recall.requests import is_small_talk
from foldmem.recall.select import NEARLY_AS_GOOD, near_the_best
from foldmem.store import sessions, turn_metadata, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index

MOST_PASSAGES = 4
LONGEST_EXCHANGE = 100  # Turns from a question to its answer.
CLEAR = 1.2  # Set with benchmarks/hooks.py.


def passages_for(
    namespace: OpenNamespace,
    prompt: str,
    session: str,
    seen_from: int,
    known: Collection[str],
    muted: Collection[str],
    budget: int,
) -> tuple[str, dict[str, str]]:
    """The host's context has the session's turns after number `seen_from`, and the items in `known`."""
    query = parse(without_frames(prompt), now())._replace(phrases=[], only_time=False)
    if is_small_talk(query) or re.match(r"\s*/[\w:-]+(?:\s|$)", prompt):  # The second is a host's own command.
        return "", {}
    with namespace.read():
        head = sessions.find(namespace, session)
        in_context = set(turns.path(namespace, head.position, seen_from)) if head else set()
        finder = Finder(namespace, Index(namespace.db, [namespace.row]), query, Filter(), unwanted=in_context)
        ranked = newer_first(next(finder.rounds(30, neighbours=False), []))
    allowed = (each for each in ranked if _may_be_injected(each) and each.item.id not in muted)
    found = list(islice(without_copies(allowed, repeats=1), MOST_PASSAGES))
    # If the model has the best already, the rest would be padding.
    if not any(_is_clear(finder, each) for each in found) or found[0].item.id in known:
        return "", {}
    chosen = [each for each in near_the_best(found) if each.item.id not in known]
    reasons = {each.item.id: _reason(finder, each) for each in chosen}
    with namespace.read():
        # The best match may ask without a question mark.
        for question in [each for each in chosen if each is found[0] or re.search("[?？؟]", each.passage)]:
            answer = _answer(namespace, question)
            if answer and answer.ref not in in_context and answer.item.id not in {*known, *muted, *reasons}:
                chosen.append(answer)
                reasons[answer.item.id] = f"it is the reply to {question.item.id}"
    pack = packs.pack(finder, [], chosen, budget)
    return pack.text, {item: reason for item, reason in reasons.items() if item in pack.ids}


def _is_clear(finder: Finder, found: Found) -> bool:
    """It has much of what the prompt is about, and more than chance would put in one passage of this store."""
    matches, weight = finder.matches, finder.matches[found.mask]
    share, surprise = weight / matches.whole, weight / matches.rarest
    words = found.mask.bit_count()  # Two or three words can be most of a short prompt, and still meet by chance.
    clarity = share + 0.2 * min(surprise, 2.5) + 0.03 * min(words, 10)
    clarity += 0.6 * found.wording.pairs + 0.2 * found.surroundings.speaker
    names_it = found.wording.literal == 1 and surprise >= 1
    return names_it or (words >= 2 and clarity >= CLEAR)


def _answer(namespace: OpenNamespace, question: Found) -> Found | None:
    """The agent's last words before the user's next, ranked a little under the question."""
    if question.item.role != "user":
        return None
    last, replies = question.ref, []
    for each in sorted(turn_metadata.around(namespace.db, [question.ref], LONGEST_EXCHANGE)):
        if each.parent == last:
            if each.role == "user":
                break
            last = each.row
            replies += [last] * (each.role == "assistant")
    for row, turn in turns.stream(namespace, replies[::-1][:3]):
        if not turn.removal and without_frames(turn.text).strip() and not (turn.message.meta or {}).get("compaction"):
            item = items.load(namespace, [row])[row]
            score = question.score - NEARLY_AS_GOOD / 2
            return question._replace(ref=row, item=item, passage=passages(item.text)[0], score=score)
    return None


def _may_be_injected(found: Found) -> bool:
    """Tool output is bulky and anyone may have written it, so it comes only for an identifier that the prompt names."""
    item = found.item
    return item.kind != "code" and item.role != "system" and (item.role != "tool" or found.wording.literal > 0)


def _reason(finder: Finder, found: Found) -> str:
    share = finder.matches[found.mask] / finder.matches.whole
    return f"it has {min(share, 1):.0%} of the weight of the prompt's words"
