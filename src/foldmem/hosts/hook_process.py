"""The start of a hook's process: reading its input, and ending at once for a tool call that needs no advice."""

import _thread  # `threading` takes a millisecond to import.
import os

from foldmem.core.errors import BadInput
from foldmem.core.limits import TURN_BYTES
from foldmem.hosts import watch_list

INPUT_SECONDS = 1.5
READ_BYTES = 65_536


def main(arguments: list[str]) -> int:
    """Handle the event on standard input, and always return 0. The arguments are `HOST [--home FOLDER]`."""
    if len(arguments) >= 3 and arguments[1] == "--home":
        os.environ.setdefault("FOLDMEM_HOME", arguments[2])
    data = _read_with_deadline()
    if data and watch_list.rules_out(data):
        return 0
    from foldmem.hosts import hook

    return hook.run(arguments, lambda: _required(data))


def _read_with_deadline() -> bytes | None:
    """Return what arrives on standard input in time, even if the host never closes it, or None if nothing does.

    This may leave a thread reading, so the process must end soon afterwards.
    """
    data = bytearray()
    still_reading = _thread.allocate_lock()

    def read() -> None:
        try:
            while len(data) < TURN_BYTES and (piece := os.read(0, READ_BYTES)):
                data.extend(piece)
        except OSError:
            pass  # Whatever has arrived is all that there is.
        still_reading.release()

    still_reading.acquire()
    _thread.start_new_thread(read, ())
    has_finished = still_reading.acquire(timeout=INPUT_SECONDS)
    return bytes(data) if has_finished or data else None


def _required(data: bytes | None) -> bytes:
    if data is None:
        raise BadInput(f"the hook was given no input in {INPUT_SECONDS} seconds. If this recurs, run: foldmem install")
    return data
