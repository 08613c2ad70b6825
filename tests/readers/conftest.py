"""Ways to write and read a host's transcript."""

import json

import pytest

from foldmem.readers.registry import agent_reader, reader_of


class Reader:
    def __init__(self, folder):
        self.folder = folder

    def write(self, rows, name="chat.jsonl"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
        return path

    def batches(self, path, cursor=None, **options):
        return list(reader_of(str(path)).batches(str(path), cursor, **options))

    def said(self, path, cursor=None, **options):
        return [said for batch in self.batches(path, cursor, **options) for said in batch.messages]

    def messages(self, rows):
        """Also checks that the file gives the same turns when it arrives a few bytes at a time."""
        path = self.write(rows)
        self.check_pieces(path, range(0, path.stat().st_size, 7))
        return [said.message for said in self.said(path)]

    def check_pieces(self, path, cuts, repeats=False):
        host, data, whole = reader_of(str(path)).name, path.read_bytes(), self.said(path)
        growing = self.folder / "growing" / path.relative_to(path.parents[2])
        growing.parent.mkdir(parents=True, exist_ok=True)
        growing.write_bytes(b"")
        cursor, pieces, ends = None, [], sorted({*cuts, len(data)})
        for start, end in zip([0, *ends], ends, strict=False):
            with growing.open("ab") as file:
                file.write(data[start:end])
            for batch in agent_reader(host).batches(str(growing), cursor):
                pieces, cursor = pieces + batch.messages, batch.cursor
        if repeats:  # A row that the host repeats in a later piece is the caller's to drop.
            first = {}
            pieces = [said for said in pieces if first.setdefault(said.source_id, said) is said]
        assert _comparable(pieces, host) == _comparable(whole, host)


def _comparable(turns, host):
    """Codex writes usage after a final reply, which does not wait for it."""
    by_session = {}
    for said in turns:
        meta = {key: value for key, value in (said.message.meta or {}).items() if (host, key) != ("codex", "usage")}
        by_session.setdefault(said.session, []).append(said._replace(message=said.message._replace(meta=meta)))
    return by_session


@pytest.fixture
def reader(tmp_path):
    return Reader(tmp_path)
