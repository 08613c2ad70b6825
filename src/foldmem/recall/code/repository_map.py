"""A short map of the indexed repository, which leads a pack that has code in it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from foldmem.core.text import counted, one_line, utf8_size
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.recall.candidates import Found
from foldmem.store import code
from foldmem.store.open_namespace import OpenNamespace

BEST_RESULTS = 10  # A pack gets a map only if there is code among so many of its best results.
MIN_BUDGET = 1_000  # In tokens.
BUDGET_DIVISOR = 10  # The map takes at most a tenth of the budget.
MAX_MAP_BYTES = 1_500
MAX_FILE_LINE_BYTES = 200
MAX_FOLDERS = 12
FOLDER_DEPTH = 2


def map_for_pack(namespace: OpenNamespace, results: Sequence[Found], budget: int) -> str | None:
    """Return the largest folders, and what each file among the best results defines. None if no map is called for."""
    paths = _files_among(namespace, results[:BEST_RESULTS])
    if not paths or budget < MIN_BUDGET:
        return None
    max_bytes = min(budget * BYTES_PER_TOKEN // BUDGET_DIVISOR, MAX_MAP_BYTES)
    lines = [one_line(_folder_overview(namespace), max_bytes // 3)]
    for line in _definition_lines(namespace, paths):
        if utf8_size("\n".join([*lines, line])) >= max_bytes:
            break
        lines.append(line)
    return "\n".join(lines)


def _files_among(namespace: OpenNamespace, results: Sequence[Found]) -> list[str]:
    """Return the paths of this namespace's code among the results, each once."""
    paths = []
    for found in results:
        if found.item.kind == "code" and found.item.namespace == namespace.row:
            path, _, _line_numbers = found.item.id.rpartition(":")
            if path not in paths:
                paths.append(path)
    return paths


def _folder_overview(namespace: OpenNamespace) -> str:
    """Return a line such as `40 files: src/cart/ (31), tests/ (9)`."""
    paths = code.files(namespace)
    file_counts: Counter[str] = Counter()
    for path in paths:
        folders = path.split("/")[:-1]
        file_counts["/".join(folders[:FOLDER_DEPTH]) or "."] += 1
    largest = [f"{folder}/ ({count})" for folder, count in file_counts.most_common(MAX_FOLDERS)]
    return f"{counted(len(paths), 'file')}: {', '.join(largest)}"


def _definition_lines(namespace: OpenNamespace, paths: Sequence[str]) -> Iterator[str]:
    """Yield a line with the public names of each file that defines any."""
    for path in paths:
        names = dict.fromkeys(code.symbols(namespace, path))
        public_names = [name for name in names if not name.startswith("_")]
        if public_names:
            yield one_line(f"{path}: {', '.join(public_names)}", MAX_FILE_LINE_BYTES)
