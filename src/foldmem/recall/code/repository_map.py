"""A short map of the indexed files, for a pack."""

from collections import Counter
from collections.abc import Iterator, Sequence

from foldmem.core.text import counted, one_line, size
from foldmem.store import code
from foldmem.store.open_namespace import OpenNamespace


def repository_map(namespace: OpenNamespace, relevant: Sequence[str], room: int) -> str:
    """The largest folders, then what each relevant file defines, in at most `room` bytes."""
    kept = []
    for line in _lines(namespace, relevant, room):
        room -= size(line) + 1
        if room < 0:
            break
        kept.append(line)
    return "\n".join(kept)


def _lines(namespace: OpenNamespace, relevant: Sequence[str], room: int) -> Iterator[str]:
    paths = code.files(namespace)
    folders = Counter("/".join(path.split("/")[:-1][:2]) or "." for path in paths)
    listed = ", ".join(f"{folder}/ ({count})" for folder, count in folders.most_common(12))
    yield one_line(f"{counted(len(paths), 'file')}: {listed}", room // 3)
    for path in relevant:
        if public := [name for name in dict.fromkeys(code.symbols(namespace, path)) if not name.startswith("_")]:
            yield one_line(f"{path}: {', '.join(public)}", 200)
