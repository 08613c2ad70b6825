"""The Collect stage of a search: taking the best matches as candidates, and having them scored a round at a time.

A ref identifies an item (a turn, a chunk of code, a note or a fact), and a key identifies one of its passages.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from foldmem.recall import items
from foldmem.recall.filters import ALL_TIME
from foldmem.recall.filters import Filter as Filter
from foldmem.recall.items import Item
from foldmem.recall.matching import match_meaning, match_terms
from foldmem.recall.passages import Key, Ref, key_of, passage_number, passages, ref_of, ref_of_key
from foldmem.recall.phrases import has_phrases, passage_with_phrase, refs_with_inner_words, scan_for_phrases
from foldmem.recall.query import Query
from foldmem.recall.ranking.context import (
    NO_SESSION,
    ContextScore,
    ContextSignals,
    load_outlines,
    said_in_sessions,
    score_context,
)
from foldmem.recall.ranking.wording import WordingSignals, wording_signals
from foldmem.recall.ranking.work import WorkSignals, work_signals
from foldmem.store import notes, turn_metadata
from foldmem.store.database import batched
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index
from foldmem.store.turn_metadata import TurnMetadata

MIN_CANDIDATES = 60  # In one batch.
MAX_FURTHER = 240  # Twice a batch of further matches, up to this, tell which sessions are about the query.
ALWAYS_READ = 8  # So many of the fullest matches are read first, since exact wording may outweigh a poor context.
MAX_SIGNED_NAMES = 3
MAX_IN_PERIOD = 5_000  # Of turns, and again of notes.


class Found(NamedTuple):
    """One result: an item, its best passage, its score, and the signals that make up the score."""

    ref: Ref
    item: Item
    passage: str
    score: float
    mask: int  # A bit for each of the query's terms that the passage has.
    context: ContextSignals
    work: WorkSignals
    wording: WordingSignals
    caller: Ref  # For a tool's output, the turn that called the tool. Otherwise the item itself.


class Finder:
    """Finds and scores the candidates for one query. Make and use it inside a transaction."""

    def __init__(
        self,
        namespace: OpenNamespace,
        index: Index,
        query: Query,
        only: Filter,
        unwanted: Collection[Ref] = (),
        *,
        text_to_embed: str = "",
        thorough: bool = False,
    ) -> None:
        """Look up the query's terms, and the meaning of `text_to_embed` if there is any.

        A filter makes the lookup read every passage of even the common terms. Leaving out `unwanted` items does not.
        Being `thorough` takes a few milliseconds more: it looks for names with their signs, and weighs more matches
        and the work that each was part of.
        """
        self.namespace = namespace
        self.index = index
        self.query = query
        self.only = only
        self.unwanted = unwanted
        self.thorough = thorough
        self.matches = match_terms(index, query.terms, exhaustive=only != Filter() or bool(query.phrases))
        if thorough:
            self._match_signed_names()
        self._ignore_date_in_output()
        self._similarity = match_meaning(namespace, index, text_to_embed, self.matches)

    @property
    def only_lists(self) -> bool:
        """Whether there are filters and nothing to search for, so that all that passes them is wanted."""
        return not self.query.text and self.only != Filter()

    @property
    def matches_by_meaning(self) -> bool:
        """Whether any passage is near the query in meaning, whatever its words."""
        return bool(self._similarity)

    def rounds(self, size: int, *, neighbours: bool, phrases: Sequence[str] = ()) -> Iterator[list[Found]]:
        """Yield lists of at most `size` results, each sorted with the best first. Most callers need only one.

        With `neighbours`, the turns around a match are results too. Every result has all of the `phrases`.
        """
        collected: dict[Ref, Key] = {}  # The best passage of each item that has come up so far.
        seen: set[Ref] = set()
        for best, further in self._collect(max(MIN_CANDIDATES, size), phrases, collected):
            candidates = best + further
            outlines = load_outlines(self.namespace, best, further, wide=neighbours)
            scores = score_context(self.query, self.matches, self._similarity, outlines, collected)
            if self.thorough:
                scores = self._with_work(scores, outlines)
            passing = self._filtered(scores) if neighbours else scores.keys() & candidates
            eligible = set(passing) - seen
            seen |= eligible
            for refs in batched(_reading_order(eligible, candidates, scores), size):
                results = self._score_wording(refs, scores)
                yield _with_phrases(results, phrases)

    def _match_signed_names(self) -> None:
        """Add each name such as `C++` as a term. If it is the whole query and any passage has it, no others match."""
        for name in self.query.signed_names[:MAX_SIGNED_NAMES]:
            from foldmem.recall.names import passages_with

            keys = passages_with(self.namespace, self.index, name)
            if keys and len(self.query.words) == 1:
                self.matches.masks.clear()
            if keys:
                self.matches.add_name(name, keys, self.index.size())

    def _ignore_date_in_output(self) -> None:
        """Keep logs and listings from matching a question only because they hold the date that it names."""
        period = self.query.period
        is_date_sought = self.query.only_time and not self.query.asks_about_period and len(self.query.words) == 1
        if not period or is_date_sought or self.query.phrases or self.only.role == "tool":
            return
        matches = self.matches
        ignored = ~0 if self.query.asks_about_period else matches.mask_of(" ".join(period.words))
        refs = {ref_of_key(key) for key, mask in matches.masks.items() if mask & ignored}
        matches.forget(ignored, turn_metadata.matching_filters(self.namespace.db, list(refs), "tool", None, ALL_TIME))

    def _collect(
        self, count: int, phrases: Sequence[str], collected: dict[Ref, Key]
    ) -> Iterator[tuple[list[Ref], list[Ref]]]:
        """Yield batches of `count` candidates, each with some further matches. Record their passages in `collected`.

        The first batch also has up to half as many that match by meaning, and as many again from the query's period.
        """
        matching = self._matching_keys(phrases)
        batch = self._take(matching, count, collected)
        if not phrases:
            batch += self._take(iter(self._similarity), count // 2, collected)
            batch += self._take(iter(self._keys_in_period()), count // 2, collected)
        further = min(2 * count, MAX_FURTHER) if self.thorough else 0
        while batch:
            yield batch, self._take(matching, further, collected)
            batch = self._take(matching, count, collected)

    def _matching_keys(self, phrases: Sequence[str]) -> Iterator[Key]:
        """Return the matching passages, the best first, of the items that could have the phrases."""
        if self.query.asks_about_period:  # Its words count only if nothing was said then.
            return iter(self._keys_in_period() or self.matches.best_first())
        if self.query.terms:
            keys = self.matches.best_first()
        else:
            keys = scan_for_phrases(self.namespace, self.index, self.query.phrases)
        possible = refs_with_inner_words(self.index, phrases)
        if possible is None:
            return keys
        return (key for key in keys if ref_of_key(key) in possible)

    def _keys_in_period(self) -> list[Key]:
        """Return the matching passages from the period that the query names.

        If there are none, or the query names nothing but the period, add everything else said or noted then.
        """
        period = self.query.period
        if not period:
            return []
        refs = self._refs_during(period.micros)
        if not refs:
            return []
        if self.query.asks_about_period:
            return [key_of(ref, 0) for ref in refs]
        keys = [key for key in self.matches.best_first() if ref_of_key(key) in refs]
        if self.query.only_time or not keys:
            keys += [key_of(ref, 0) for ref in refs]
        return keys

    def _refs_during(self, during: range) -> Collection[Ref]:
        """Return the notes and turns of that time, alternating so that neither kind crowds out the other."""
        db = self.namespace.db
        note_rows = notes.written_during(db, self.index.namespaces, during, MAX_IN_PERIOD)
        note_refs = [ref_of("note", row) for row in note_rows]
        turn_refs = turn_metadata.said_during(db, self.index.namespaces, during, MAX_IN_PERIOD)
        alternating = chain.from_iterable(zip_longest(note_refs, turn_refs))
        return dict.fromkeys(filter(None, alternating))

    def _take(self, keys: Iterator[Key], count: int, collected: dict[Ref, Key]) -> list[Ref]:
        """Consume keys until `count` new items have passed the filter, and return those items."""
        taken: list[Ref] = []
        while len(taken) < count:
            next_keys = list(islice(keys, count - len(taken)))
            if not next_keys:
                break
            new_refs = []
            for key in next_keys:
                ref = ref_of_key(key)
                if ref not in collected:
                    collected[ref] = key
                    new_refs.append(ref)
            taken += self._filtered(new_refs)
        return taken

    def _filtered(self, refs: Iterable[Ref]) -> list[Ref]:
        """Return the items that are wanted and pass the filter, in the same order."""
        return self.only.narrowed(self.namespace, (ref for ref in refs if ref not in self.unwanted))

    def _with_work(
        self, scores: Mapping[Ref, ContextScore], outlines: Sequence[TurnMetadata]
    ) -> dict[Ref, ContextScore]:
        """Return the scores with the signals from the index of what was done added."""
        masks = {ref: self.matches.masks.get(score.key, 0) for ref, score in scores.items()}
        said = [outline for outline in said_in_sessions(outlines) if masks[outline.row]]
        of_sessions = work_signals(self.namespace, self.matches, said, masks)
        with_work = dict(scores)
        for outline in outlines:
            score = scores[outline.row]
            if outline.session == NO_SESSION:  # A note, a fact or a chunk of code stands for its own work.
                with_work[outline.row] = score.with_work(WorkSignals(change_terms=score.signals.own_terms))
            elif outline.session in of_sessions:
                with_work[outline.row] = score.with_work(of_sessions[outline.session])
        return with_work

    def _score_wording(self, refs: Sequence[Ref], scores: Mapping[Ref, ContextScore]) -> list[Found]:
        """Read the items, add the score for their wording to that for their context, and return the best first."""
        loaded = items.load(self.namespace, refs)
        results = []
        for ref, item in loaded.items():
            if not self.only.allows(item):
                continue
            context = scores[ref].spoken_by(item.role, self.query)
            passage, mask = self._passage_of(item, context.key)
            if context.key in self.matches.masks and not mask:  # It matched only by words that are not recalled.
                continue
            previous_text = ""
            previous_match = 0.0
            if context.parent in loaded:
                previous_text = loaded[context.parent].text
                previous_match = scores[context.parent].signals.own_terms
            wording = wording_signals(self.query, passage, item, previous_text, previous_match)
            score = context.score + wording.score()
            caller = _caller_of(ref, scores)
            results.append(Found(ref, item, passage, score, mask, context.signals, context.work, wording, caller))
        return sorted(results, key=lambda found: (found.score, found.ref), reverse=True)

    def _passage_of(self, item: Item, key: Key) -> tuple[str, int]:
        """Return the passage that the key stands for, or the best that is left of a trimmed item, with its mask."""
        pieces = passages(item.text)
        if not item.is_trimmed:
            return pieces[passage_number(key)], self.matches.masks.get(key, 0)
        with_masks = [(piece, self.matches.mask_of(f"{item.title or ''} {piece}")) for piece in pieces]
        return max(with_masks, key=lambda pair: self.matches[pair[1]])


def _reading_order(eligible: set[Ref], candidates: Sequence[Ref], scores: Mapping[Ref, ContextScore]) -> list[Ref]:
    """Order the eligible items for reading: the fullest matches, and then the rest by the score of their context."""
    fullest = [ref for ref in candidates[:ALWAYS_READ] if ref in eligible]
    rest = sorted(eligible.difference(fullest), key=lambda ref: (scores[ref].score, ref), reverse=True)
    return fullest + rest


def _caller_of(ref: Ref, scores: Mapping[Ref, ContextScore]) -> Ref:
    """Return the nearest turn, going back from this item, that is not a tool's output."""
    while ref in scores and scores[ref].role == "tool":
        ref = scores[ref].parent
    return ref


def _with_phrases(results: list[Found], phrases: Sequence[str]) -> list[Found]:
    """Return the results that have all the phrases, each with a passage that shows the first."""
    if not phrases:
        return results
    kept = []
    for found in results:
        if has_phrases(found.item.text, phrases):
            passage = passage_with_phrase(phrases[0], found.item.text, found.passage)
            kept.append(found._replace(passage=passage))
    return kept
