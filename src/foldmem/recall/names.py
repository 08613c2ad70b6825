"""Finding names that are made of signs and letters, such as `C++` or `$HOME`, as they are written.

The index drops the signs, so it only narrows down the items, and their text decides.
"""

from foldmem.recall import items
from foldmem.recall.analysis import terms
from foldmem.recall.passages import Key, key_of, kind_of, passages, ref_of_key
from foldmem.recall.query import flattened, has_literal
from foldmem.store import turn_metadata
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index, Term

MAX_CHECKED = 30_000  # Of the passages that have a name's letters, the newest so many are checked for its signs,
MAX_READ = 500  # and of the items that have them, so many are read.


def passages_with(namespace: OpenNamespace, index: Index, name: str) -> list[Key]:
    """Return the passages that have a name, which is in lower case, whole and with its signs."""
    letters = [Term(term) for term in terms(name)]
    rarest = min(letters, key=lambda term: index.frequency(term, MAX_CHECKED))
    refs = list(dict.fromkeys(ref_of_key(Key(key)) for key in index.keys_holding(rarest, limit=MAX_CHECKED)))
    others = [ref for ref in refs if kind_of(ref) != "turn"]
    turn_rows = [ref for ref in refs if kind_of(ref) == "turn"]
    possible = others + turn_metadata.holding(namespace.db, turn_rows, name, MAX_READ)

    keys = []
    for ref, item in items.load(namespace, possible, as_indexed=True).items():
        for number, passage in enumerate(passages(item.text)):
            if has_literal(flattened(f"{item.title or ''} {passage}"), name):
                keys.append(key_of(ref, number))
    return keys
