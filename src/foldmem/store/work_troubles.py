"""Listing the commands that have met with trouble, from the index of what was done."""

from foldmem.core.text import decode
from foldmem.store.open_namespace import OpenNamespace


def commands(namespace: OpenNamespace, lapses_after_sessions: int) -> list[str]:
    """Return the commands that have failed and never passed, and those that were refused.

    A refused one is left out once it has been let run in `lapses_after_sessions` sessions since.
    """
    select = """
        SELECT troubled.text FROM (
            SELECT m.text, max(c.at) FILTER (WHERE c.outcome = 'refused') AS refused_at
            FROM work_calls c JOIN work_commands m ON m.call = c.n
            WHERE c.namespace = ? AND c.outcome IN ('refused', 'failed')
            GROUP BY m.text
        ) AS troubled
        WHERE CASE WHEN troubled.refused_at IS NULL THEN NOT EXISTS (
            SELECT 1 FROM work_commands m JOIN work_calls c ON c.n = m.call
            WHERE m.namespace = ? AND m.text = troubled.text AND c.outcome = 'passed'
        ) ELSE ? > (
            SELECT count(DISTINCT c.session) FROM work_commands m JOIN work_calls c ON c.n = m.call
            WHERE m.namespace = ? AND m.text = troubled.text AND c.at > troubled.refused_at
                AND c.outcome IN ('passed', 'failed')
        ) END
    """
    rows = namespace.db.rows(select, namespace.row, namespace.row, lapses_after_sessions, namespace.row)
    return [decode(text) for (text,) in rows]
