"""What the user controls of hosts' hooks."""

from foldmem.api.base import Opened
from foldmem.core.errors import BadInput
from foldmem.core.records import Injection
from foldmem.core.text import quoted


class Hosting(Opened):
    def why(self, session: str | None = None, last: int = 1) -> list[Injection]:
        """Each part of what the `last` hooks injected, the newest first, with the reason for each item."""
        from foldmem.store import injections

        with self._namespace.read():
            return injections.latest(self._namespace, session, last)

    def mute(self, item_id: str, muted: bool = True) -> None:
        """Keep a turn, a fold's turns, a note, fact or pin out of what hooks inject. A search still finds it."""
        import re

        from foldmem.store import operations, turns

        is_span = item_id.startswith(("turn_", "fold_"))
        if not (is_span or re.fullmatch(r"(?:note|fact|pin|task|master|error|checkpoint)_[0-9a-f]{16}", item_id)):
            raise BadInput(
                f"{quoted(item_id)} is not the id of a turn, fold, note, fact, pin or task. See: foldmem why"
            )
        with self._namespace.write():
            rows = turns.span(self._namespace, item_id) if is_span else []
            for item in [turns.place_at(self._namespace, row).id for row in rows] or [item_id]:
                operations.record(self._namespace, "mute" if muted else "unmute", item)

    def catch_up(self) -> str | None:
        """Inside a host, capture its session as far as it has been written. Returns its name."""
        from foldmem.machine.caller import calling_session
        from foldmem.transfer.host_capture import catch_up

        return None if self._namespace.db.read_only else catch_up(self._namespace, calling_session())

    def hand_over(self, session: str) -> None:
        """Have the next session that starts in another host, within a day, told where this one stands."""
        from foldmem.briefing.recovery import hand_over

        hand_over(self._namespace, session)
