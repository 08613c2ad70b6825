"""The methods of `Memory` for seeing and controlling what hooks tell a host's model."""

import re

from foldmem.api.base import MemoryBase
from foldmem.core.errors import BadInput
from foldmem.core.ids import HANDLE_KINDS, ID_DIGITS, RECORD_KINDS, kind_of
from foldmem.core.records import Injection
from foldmem.core.text import quoted
from foldmem.machine.caller import calling_session
from foldmem.store import turns


class HostMethods(MemoryBase):
    """What is injected into Claude Code, Codex and the other hosts, and what is captured from them."""

    def why(self, session: str | None = None, last: int = 1) -> list[Injection]:
        """Return each part of what the `last` hooks injected, the newest first, with the reason for each item."""
        from foldmem.store import injections

        with self._namespace.read():
            return injections.latest(self._namespace, session, last)

    def mute(self, item_id: str, muted: bool = True) -> None:
        """Keep a turn, a fold's turns, a note, a fact or a pin out of what hooks inject. A search still finds it.

        With `muted=False`, let it be injected again.
        """
        from foldmem.store import operations

        with self._namespace.write():
            for item in self._ids_to_mute(self._whole_id(item_id)):
                operations.record(self._namespace, "mute" if muted else "unmute", item)

    def catch_up(self) -> str | None:
        """Inside a host, capture its session as far as it has been written, and return the session's name."""
        from foldmem.transfer.host_capture import catch_up

        if self._namespace.db.read_only:
            return None
        return catch_up(self._namespace, calling_session())

    def hand_over(self, session: str) -> None:
        """Have the next session that starts in another host, within a day, told where this one stands."""
        from foldmem.briefing.handoff import hand_over

        hand_over(self._namespace, session)

    def _ids_to_mute(self, item_id: str) -> list[str]:
        """Return the ids of the turns behind a handle, or else the id of a record that can be injected."""
        kind = kind_of(item_id)
        if kind in HANDLE_KINDS:
            return [
                turns.position_at(self._namespace, row).id for row in turns.rows_of_handle(self._namespace, item_id)
            ]
        is_injected = kind in RECORD_KINDS and kind != "ticket"
        if is_injected and re.fullmatch(f"{kind}_[0-9a-f]{{{ID_DIGITS}}}", item_id):
            return [item_id]
        raise BadInput(f"{quoted(item_id)} is not the id of a turn, fold, note, fact, pin or task. See: foldmem why")
