"""Reading skills, and the operations that tell how they have fared. A prompt hook waits for both."""

import json

from foldmem.core.facts import Fact
from foldmem.core.records import Operation
from foldmem.core.times import from_micros
from foldmem.store import records
from foldmem.store.scope import Scope

USE, OUTCOME, RETIRE, RESTORE = _KINDS = "skill-use", "skill-outcome", "skill-retire", "skill-restore"


def facts(scope: Scope) -> list[Fact]:
    """Past ones too. Other facts are passed over without being parsed."""
    rows = scope.db.rows("SELECT n, body FROM records WHERE namespace = ? AND type = 'fact'", scope.n)
    return [fact for _, _, fact in records.load_facts(scope, [n for n, body in rows if b'"kind":"skill"' in body])]


def operations(scope: Scope) -> list[Operation]:
    """In the order that every store agrees on."""
    rows = scope.db.rows(
        "SELECT origin, sequence, clock, kind, subject, detail, at FROM operations"
        " WHERE namespace = ? AND kind IN (?, ?, ?, ?) ORDER BY clock, origin",
        *(scope.n, *_KINDS),
    )
    return [Operation._make((*row[:5], json.loads(row[5]), from_micros(row[6]))) for row in rows]
