"""From a query to ranked passages: match terms, take the best as seeds, look around them, then read the best."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, starmap, zip_longest
from typing import NamedTuple

from foldmem.core.records import Kind
from foldmem.core.text import decode
from foldmem.core.times import now, to_micros
from foldmem.core.tokens import text_tokens
from foldmem.recall import items, ranking
from foldmem.recall.items import Item
from foldmem.recall.matching import Matches, match
from foldmem.recall.passages import PASSAGE_BITS, keys_of, kind_of, passages, ref_of
from foldmem.recall.phrases import holds_all, passage_with, scan, with_words_of
from foldmem.recall.query import Query
from foldmem.store import notes, turn_metadata
from foldmem.store.database import chunks
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index
from foldmem.store.turn_metadata import Outline

REACH = 2
FAR_REACH = 8
LEAST_SEEDS = 60
ALWAYS = range(-(1 << 62), 1 << 62)


class Filter(NamedTuple):
    kinds: Collection[Kind] | None = None
    rows: Collection[int] | None = None  # The turns of a session.
    role: str | None = None
    host: str | None = None
    during: range = ALWAYS


class Found(NamedTuple):
    ref: int
    item: Item
    passage: str
    score: float
    mask: int  # The query's terms in the passage.
    surroundings: ranking.Surroundings
    wording: ranking.Wording
    caller: int  # For a tool's output, the ref of the turn that asked for it.


class _Placed(NamedTuple):
    key: int
    parent: int
    role: str
    signals: ranking.Surroundings
    score: float


class Finder:
    """One query, over an open read of the store."""

    def __init__(
        self, namespace: OpenNamespace, index: Index, query: Query, only: Filter, unwanted: Collection[int] = ()
    ) -> None:
        """`unwanted` are refs to leave out. Unlike a filter, that does not lift the allowance for common terms."""
        self.unwanted = unwanted
        self.namespace, self.index, self.query, self.only = namespace, index, query, only
        self.nearness: Mapping[int, float] = {}  # Of the passages nearest in meaning, by key, the nearest first.
        self.matches: Matches = match(index, query.terms, exhaustive=only != Filter() or bool(query.phrases))
        self.keys: dict[int, int] = {}  # By ref: the best passage of each seed.

    def rounds(self, depth: int, *, neighbours: bool, phrases: Sequence[str] = ()) -> Iterator[list[Found]]:
        """Lists of about `depth`, each the best first. Most callers need only the first."""
        count, seen = max(LEAST_SEEDS, depth), set[int]()
        self.keys.clear()
        lexical = (
            self.matches.best_first() if self.query.terms else scan(self.namespace, self.index, self.query.phrases)
        )
        if (possible := with_words_of(self.index, phrases)) is not None:
            lexical = (key for key in lexical if key >> PASSAGE_BITS in possible)
        seeds = self._seeds(lexical, count)
        seeds += [] if phrases else self._seeds(self.nearness, count // 2) + self._seeds(self._timely(), count // 2)
        while seeds:
            scene = self._scene(seeds, neighbours)
            eligible = set(self._passing(list(scene)) if neighbours else scene.keys() & seeds) - seen
            order = sorted(eligible, key=lambda ref: (scene[ref].score, ref), reverse=True)
            # The fullest matches are read at once, since exact wording may outweigh poor surroundings.
            order = list(dict.fromkeys([*(ref for ref in seeds[:8] if ref in eligible), *order]))
            seen |= eligible
            for refs in chunks(order, depth):
                found = self._read(refs, scene)
                yield _quoting(found, phrases) if phrases else found
            seeds = self._seeds(lexical, count)

    def speakers(self) -> set[str]:
        """Those who speak in and around the best matches."""
        rows = [key >> PASSAGE_BITS for key in islice(self.matches.best_first(), LEAST_SEEDS)]
        return {decode(each.speaker) for each in turn_metadata.around(self.namespace.db, rows, 1) if each.speaker}

    def further(self, found: Found) -> list[str]:
        """The item's passages that match, in order: the best, and a few with terms that it lacks."""
        pieces, masks = passages(found.item.text), self.matches.masks
        options = {index: masks.get(key, 0) for index, key in enumerate(keys_of(found.ref)[: len(pieces)])}
        chosen, have = {pieces.index(found.passage)}, found.mask
        while len(chosen) < 4:
            index = max(options, key=lambda index: self.matches[options[index] & ~have])
            if self.matches[options[index] & ~have] <= self.matches[found.mask] / 4:
                break
            chosen.add(index)
            have |= options[index]
        return [pieces[index] for index in sorted(chosen)]

    def _timely(self) -> list[int]:
        """The keys of what was said or noted in the query's period: those that match, then perhaps the rest."""
        if not (period := self.query.period):
            return []
        during = range(to_micros(period.start), to_micros(period.stop))
        where = self.namespace.db, self.index.namespaces, during
        noted = [ref_of("note", row) for row in notes.written_during(*where, 5_000)]
        said = turn_metadata.said_during(*where, 5_000)
        rows = dict.fromkeys(filter(None, chain(*zip_longest(noted, said))))  # In turns, so neither crowds out.
        matching = [key for key in self.matches.best_first() if key >> PASSAGE_BITS in rows] if rows else []
        return [*matching, *(row << PASSAGE_BITS for row in rows if self.query.only_time or not matching)]

    def _seeds(self, keys: Iterable[int], count: int) -> list[int]:
        """The refs of the next `count` items that pass the filter."""
        keys, seeds = iter(keys), list[int]()
        while len(seeds) < count and (batch := list(islice(keys, count - len(seeds)))):
            fresh = [key >> PASSAGE_BITS for key in batch if key >> PASSAGE_BITS not in self.keys]
            for key in batch:
                self.keys.setdefault(key >> PASSAGE_BITS, key)
            seeds += self._passing(list(dict.fromkeys(fresh)))
        return seeds

    def _passing(self, refs: list[int]) -> list[int]:
        kinds, rows, role, host, during = self.only
        refs = [ref for ref in refs if ref not in self.unwanted]
        refs = [ref for ref in refs if (kinds is None or kind_of(ref) in kinds) and (rows is None or ref in rows)]
        if not (role or host or during != ALWAYS):
            return refs
        passing = turn_metadata.passing(self.namespace.db, refs, role, host, during)
        others = {} if role or host else items.load(self.namespace, [ref for ref in refs if kind_of(ref) != "turn"])
        return [ref for ref in refs if ref in passing or (ref in others and to_micros(others[ref].at) in during)]

    def _scene(self, seeds: list[int], is_wide: bool) -> dict[int, _Placed]:
        """The seeds and what is around them, scored without their text."""
        others = items.load(self.namespace, [ref for ref in seeds if kind_of(ref) != "turn"])
        near = turn_metadata.around(self.namespace.db, seeds, REACH)
        far = turn_metadata.around(self.namespace.db, seeds[: len(seeds) // 3], FAR_REACH) if is_wide else []
        around = list({*near, *far, *starmap(_outline, others.items())})
        keys = {each.row: self.keys.get(each.row) or self._best_key(each) for each in around}
        masks = {ref: self.matches.masks.get(key, 0) for ref, key in keys.items()}
        nearness = {ref: self.nearness.get(key, 0) for ref, key in keys.items()}
        signals = ranking.surroundings(self.query, self.matches, around, masks, nearness) if around else {}
        return {
            ref: _Placed(keys[ref], parent or 0, role, signals[ref], ranking.score(signals[ref], ranking.SURROUNDINGS))
            for ref, parent, _, _, role, *_ in around
        }

    def _read(self, refs: Sequence[int], scene: Mapping[int, _Placed]) -> list[Found]:
        loaded, found = items.load(self.namespace, refs), []
        for ref, item in loaded.items():
            key, parent, _, surroundings, score = scene[ref]
            if item.expires and item.expires <= now():
                continue
            if passage := item.text and passages(item.text)[key - keys_of(ref).start]:
                before = (loaded[parent].text, scene[parent].signals.own) if parent in loaded else ("", 0)
                wording = ranking.wording(self.query, passage, item, *before)
                score += ranking.score(wording, ranking.WORDING)
                mask = self.matches.masks.get(key, 0)
                found.append(Found(ref, item, passage, score, mask, surroundings, wording, _caller(ref, scene)))
        return sorted(found, key=lambda each: (each.score, each.ref), reverse=True)

    def _best_key(self, outline: Outline) -> int:
        keys, masks = keys_of(outline.row)[: 1 + outline.tokens // 150], self.matches.masks
        matching = [key for key in keys if key in masks]
        return max(matching, key=lambda key: self.matches[masks[key]]) if len(matching) > 1 else (matching or keys)[0]


def _caller(ref: int, scene: Mapping[int, _Placed]) -> int:
    while ref in scene and scene[ref].role == "tool":
        ref = scene[ref].parent
    return ref


def _outline(ref: int, item: Item) -> Outline:
    return Outline(ref, None, 0, 0, item.kind, None, to_micros(item.at), text_tokens(item.text))


def _quoting(found: list[Found], phrases: Sequence[str]) -> list[Found]:
    having = (each for each in found if holds_all(each.item.text, phrases))
    return [each._replace(passage=passage_with(phrases[0], each.item.text, each.passage)) for each in having]
