"""The requests that passed through the proxy during a pause.

A request has no times in it. So this is the only way to tell, afterwards, that a history holds turns which must not be
stored. The file has the key of each such history on a line.
"""

from foldmem.machine.settings import state_path

FILE = "paused-requests"
SENT_AGAIN = "-"  # Before a key whose request came once more after the pause, and so counts as said anew.


def keys() -> set[str]:
    """Return the keys of the histories that were sent only during a pause."""
    found = set()
    try:
        with open(state_path(FILE), encoding="ascii") as file:
            for line in file.read().split():
                if line.startswith(SENT_AGAIN):
                    found.discard(line.removeprefix(SENT_AGAIN))
                else:
                    found.add(line)
    except FileNotFoundError:
        pass
    return found


def record(key: str, *, is_paused: bool) -> None:
    """Take note of a request, by the key of its whole history."""
    if is_paused != (key in keys()):
        with open(state_path(FILE, create_folder=True), "a", encoding="ascii") as file:
            file.write(f"{key}\n" if is_paused else f"{SENT_AGAIN}{key}\n")
