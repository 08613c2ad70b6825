"""A second process for a large import. It reads, redacts and analyses transcripts while the first stores them.

It touches no store, and saves only time: if it fails in any way, the first process does the work itself.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Queue
from threading import Thread
from typing import IO, NamedTuple

from foldmem.conversation.append import Cleaned, clean
from foldmem.core.errors import BadInput
from foldmem.core.limits import MB
from foldmem.machine.extras import is_standalone
from foldmem.readers.base import Batch
from foldmem.readers.registry import agent_reader
from foldmem.store.sources import Source
from foldmem.transfer.host_reading import CleanedBatch, file_size
from foldmem.transfer.host_sessions import turns_of

MIN_BYTES = 4 * MB  # With less to read, starting a process costs more than it saves.
BATCHES_AHEAD = 6


class Job(NamedTuple):
    """A transcript to read from its start, and whether its agent has stopped writing."""

    source: Source
    ended: bool


class ReadAhead:
    """The second process's answers. Ask for the jobs in their order."""

    def __init__(self, jobs: Sequence[Job] = (), answers: IO[bytes] | None = None) -> None:
        self._numbers = {job: number for number, job in enumerate(jobs)}
        self._answers = answers

    def batches(self, job: Job) -> Iterator[CleanedBatch]:
        """Yield a transcript's batches from its start. Those that the other process did not deliver are read here."""
        cursor = None
        wanted = self._numbers.pop(job, None)
        while self._answers and wanted is not None:
            try:
                number, answer = pickle.load(self._answers)
            except (EOFError, pickle.UnpicklingError):  # The process has died.
                self._answers = None
                break
            if number < wanted:  # The rest of a transcript that was given up.
                continue
            if answer is True:
                return
            if answer is False:  # Reading it again raises the error here.
                break
            cursor = answer.batch.cursor
            yield answer
        for batch in _read(job, cursor):
            yield CleanedBatch(batch, {})


@contextmanager
def reading_ahead(jobs: Sequence[Job], redact: bool) -> Iterator[ReadAhead]:
    """Have a second process work through the jobs during the block, if that is worth it."""
    size = sum(map(file_size, {job.source.path for job in jobs}))
    if size < MIN_BYTES or os.cpu_count() == 1 or is_standalone() or not sys.executable:
        yield ReadAhead()
        return
    # Without -P, a module in the current folder could stand in for one of ours.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdin
            with suppress(OSError), process.stdin:
                pickle.dump((jobs, redact), process.stdin)
            yield ReadAhead(jobs, process.stdout)
        finally:
            process.kill()


def serve() -> None:
    """Be the second process. For each job, send its number with each batch, and then with whether it was all read."""
    gc.set_threshold(200_000)
    jobs, redact = pickle.load(sys.stdin.buffer)
    outbox: Queue[bytes] = Queue(BATCHES_AHEAD)
    Thread(target=_send, args=[outbox], daemon=True).start()
    for number, job in enumerate(jobs):
        try:
            for batch in _read(job, None):
                outbox.put(pickle.dumps((number, _cleaned(batch, redact))))
        except BadInput:
            outbox.put(pickle.dumps((number, False)))
        else:
            outbox.put(pickle.dumps((number, True)))
    outbox.join()


def _send(outbox: Queue[bytes]) -> None:
    """Write the answers. A pipe holds less than one batch, so without this thread the two would only take turns."""
    try:
        while True:
            sys.stdout.buffer.write(outbox.get())
            sys.stdout.buffer.flush()
            outbox.task_done()
    except OSError:  # The first process is gone.
        os._exit(1)


def _read(job: Job, cursor: str | None) -> Iterator[Batch]:
    host, path, part, _ = job.source
    return agent_reader(host).batches(path, cursor, part or None, ended=job.ended)


def _cleaned(batch: Batch, redact: bool) -> CleanedBatch:
    cleaned: dict[str, Cleaned] = {}
    for turn in turns_of(batch):
        with suppress(BadInput):  # The first process counts what cannot be stored.
            cleaned[turn.id] = clean(turn.message, redact)
    return CleanedBatch(batch, cleaned)
