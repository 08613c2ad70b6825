"""How many of the tickets that an import makes of a person's rules are for messages that are labelled as rules.

python benchmarks/rules.py HISTORY [--show]

HISTORY is a folder with Claude Code transcripts in sessions/, and rules.jsonl, whose rows name a message by `uuid`.
The markers were developed on the earlier half of the sessions, so the later half is reported apart.
"""

import sys
from pathlib import Path

from harness import read_turns, report, sandbox

import foldmem
from foldmem.core.ids import id_from_source
from foldmem.facts.rule_tickets import is_stated_rule
from foldmem.readers.registry import agent_reader


def turns_by_half(history: Path) -> list[dict[str, str]]:
    """The uuid of each turn's row, by the turn's id, for the earlier and for the later half of the sessions."""
    sessions = []
    for path in sorted((history / "sessions").rglob("*.jsonl")):
        batches = agent_reader("claude-code").batches(str(path), ended=True)
        said = [(message.at, message.source_id) for batch in batches for message in batch.messages]
        if said:
            sessions.append(said)
    sessions.sort()
    halves: list[dict[str, str]] = [{}, {}]
    for number, said in enumerate(sessions):
        for _, source_id in said:
            turn_id = id_from_source("claude-code", source_id)
            if turn_id not in halves[0]:
                halves[2 * number // len(sessions)][turn_id] = source_id.partition("/")[0]
    return halves


def main(history: Path) -> None:
    labels = {row["uuid"]: row["label"] for row in read_turns(history / "rules.jsonl")}
    earlier, later = turns_by_half(history)
    with sandbox(), foldmem.open(namespace="team") as memory:
        memory.ingest(history / "sessions")
        tickets = [ticket for ticket in memory.tickets(waiting=True) if is_stated_rule(ticket)]
    for name, uuids in (("earlier half", earlier), ("later half", later), ("whole", earlier | later)):
        cited = [uuids[ticket.source] for ticket in tickets if ticket.source in uuids]
        labelled = labels.keys() & uuids.values()
        report(f"{name}: tickets", len(cited))
        report(f"{name}: tickets that cite a labelled message, %", percent([uuid in labels for uuid in cited]))
        report(f"{name}: of {len(labelled)} labelled messages, cited, %", percent([uuid in cited for uuid in labelled]))
    if "--show" in sys.argv:
        for ticket in tickets:
            print(f"{labels.get((earlier | later)[ticket.source], '-'):10}{ticket.text}")


def percent(outcomes: list[bool]) -> float:
    return 100 * sum(outcomes) / max(len(outcomes), 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
