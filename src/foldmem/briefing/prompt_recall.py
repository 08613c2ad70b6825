"""Recalling past passages when the user types a prompt.

Nobody asked for them, so only what is clearly relevant is given, which is usually nothing.
"""

import re
from collections.abc import Collection
from itertools import islice

from foldmem.briefing.part import Part, empty_part
from foldmem.briefing.withheld import Withheld
from foldmem.core.frames import without_frames
from foldmem.core.times import now
from foldmem.recall import items, packs
from foldmem.recall.candidates import Filter, Finder, Found
from foldmem.recall.duplicates import newer_first, without_duplicates
from foldmem.recall.passages import passages
from foldmem.recall.query import parse
from foldmem.recall.requests import is_small_talk
from foldmem.recall.select import NEARLY_AS_GOOD, near_the_best
from foldmem.store import sessions, turn_metadata, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index

MAX_CANDIDATES = 30
MAX_PASSAGES = 4
MAX_TURNS_TO_ANSWER = 100  # How far after a question its answer may come.
MAX_REPLIES_TRIED = 3  # The agent's last turns before the user's next may be tool calls with no words.

# What adds to a passage's clarity, beside its share of the weight of the prompt's words.
RARITY_WEIGHT = 0.2
MAX_RARITY = 2.5
WORD_WEIGHT = 0.03
MAX_WORDS = 10
WORD_PAIRS_WEIGHT = 0.6
SPEAKER_WEIGHT = 0.2
MIN_CLARITY = 1.2  # Set with benchmarks/hooks.py.

_HOST_COMMAND = r"\s*/[\w:-]+(?:\s|$)"  # Such as /compact.
_QUESTION_MARK = "[?？؟]"


def passages_for(
    namespace: OpenNamespace,
    prompt: str,
    session: str,
    compacted_turns: int,
    known: Collection[str],
    muted: Collection[str],
    budget: int,
    talk_only: bool = False,
) -> Part:
    """Return the passages that clearly bear on a prompt and that the model lacks, within `budget` tokens.

    The model has the session's turns after the first `compacted_turns`, and the items whose ids are in `known`.
    With `talk_only`, tool calls and their output are left out.
    """
    query = parse(without_frames(prompt), now())._replace(phrases=[], only_time=False)
    if is_small_talk(query) or re.match(_HOST_COMMAND, prompt):
        return empty_part()
    with namespace.read():
        in_context = _rows_in_context(namespace, session, compacted_turns)
        finder = Finder(namespace, Index(namespace.db, [namespace.row]), query, Filter(), unwanted=in_context)
        first_round = next(finder.rounds(MAX_CANDIDATES, neighbours=False), [])
        withheld = Withheld(namespace, muted)
        ranked = (found for found in newer_first(first_round) if _may_be_injected(found, talk_only))
        allowed = (found for found in ranked if _is_allowed(withheld, found))
        matches = list(islice(without_duplicates(allowed, repeats=1), MAX_PASSAGES))
    if not any(_is_clearly_relevant(finder, found) for found in matches):
        return empty_part()
    best = matches[0]
    if best.item.id in known:  # The rest would only be padding.
        return empty_part()

    chosen = [found for found in near_the_best(matches) if found.item.id not in known]
    reasons = {found.item.id: _reason(finder, found) for found in chosen}
    # The best match counts as a question even if it has no question mark.
    questions = [found for found in chosen if found is best or re.search(_QUESTION_MARK, found.passage)]
    with namespace.read():
        for question in questions:
            answer = _answer_to(namespace, question)
            is_new = answer and answer.ref not in in_context and answer.item.id not in {*known, *reasons}
            if answer and is_new and _is_allowed(withheld, answer):
                chosen.append(answer)
                reasons[answer.item.id] = f"it is the reply to {question.item.id}"

    pack = packs.pack(finder, [], chosen, budget)
    return Part(pack.text, {item_id: reason for item_id, reason in reasons.items() if item_id in pack.ids})


def _rows_in_context(namespace: OpenNamespace, session: str, compacted_turns: int) -> set[int]:
    row = sessions.find(namespace, session)
    if row is None:
        return set()
    return set(turns.path(namespace, row.position, compacted_turns))


def _is_allowed(withheld: Withheld, found: Found) -> bool:
    """Return whether a result may be shown. A fact has passed the curator, whatever it blocked before."""
    if found.item.kind == "fact":
        return found.item.id not in withheld.ids
    return withheld.allows(found.item.id, found.item.text)


def _may_be_injected(found: Found, talk_only: bool) -> bool:
    if found.item.kind == "code" or found.item.role == "system":
        return False
    message = found.item.message
    if talk_only and message and (message.role == "tool" or message.tool_calls or message.thinking):
        return False
    if found.item.role == "tool":
        # Tool output is bulky and anyone may have written it, so it comes only for an identifier in the prompt.
        return found.wording.literal > 0
    return True


def _is_clearly_relevant(finder: Finder, found: Found) -> bool:
    """Return whether a passage has much of what the prompt is about, and more than chance would put in one."""
    weight = finder.matches[found.mask]
    rarity = weight / finder.matches.rarest_weight  # At 1, its words are together as rare as a word that occurs once.
    has_every_identifier = found.wording.literal == 1
    if has_every_identifier and rarity >= 1:
        return True

    word_count = found.mask.bit_count()  # Two or three words can be most of a short prompt, and still meet by chance.
    clarity = weight / finder.matches.total_weight
    clarity += RARITY_WEIGHT * min(rarity, MAX_RARITY)
    clarity += WORD_WEIGHT * min(word_count, MAX_WORDS)
    clarity += WORD_PAIRS_WEIGHT * found.wording.pairs + SPEAKER_WEIGHT * found.context.speaker
    return word_count >= 2 and clarity >= MIN_CLARITY


def _reason(finder: Finder, found: Found) -> str:
    share = finder.matches[found.mask] / finder.matches.total_weight
    return f"it has {min(share, 1):.0%} of the weight of the prompt's words"


def _answer_to(namespace: OpenNamespace, question: Found) -> Found | None:
    """Return the agent's last words before the user spoke again, ranked a little under the user's question."""
    if question.item.role != "user":
        return None
    latest_first = _reply_rows(namespace, question.ref)[::-1]
    for row, turn in turns.stream(namespace, latest_first[:MAX_REPLIES_TRIED]):
        is_summary = (turn.message.meta or {}).get("compaction")
        if not turn.removal and not is_summary and without_frames(turn.text).strip():
            item = items.load(namespace, [row])[row]
            score = question.score - NEARLY_AS_GOOD / 2
            return question._replace(ref=row, item=item, passage=passages(item.text)[0], score=score)
    return None


def _reply_rows(namespace: OpenNamespace, question_row: int) -> list[int]:
    """Return the rows of the assistant's turns between a question and the user's next turn, in order."""
    replies = []
    previous_row = question_row
    for turn in sorted(turn_metadata.around(namespace.db, [question_row], MAX_TURNS_TO_ANSWER)):
        if turn.parent != previous_row:
            continue
        if turn.role == "user":
            break
        if turn.role == "assistant":
            replies.append(turn.row)
        previous_row = turn.row
    return replies
