"""Finding the turns, pins, files and other places that contain a text which is to be erased.

Everything is read in full, since the search index holds only whole words. Nothing here changes the store: a function
that returns *steps* gives the name of each thing that it found, with a function that erases it.
"""

from functools import partial

from foldmem.core.ids import kind_of
from foldmem.maintenance import erase_derived
from foldmem.maintenance.erase_derived import ErasureStep
from foldmem.maintenance.text_match import Matcher, turn_matches
from foldmem.recall import indexing
from foldmem.store import checkpoints, code, pins, sessions, turns
from foldmem.store.namespaces import USER
from foldmem.store.open_namespace import OpenNamespace


def turn_rows(namespace: OpenNamespace, matches: Matcher) -> list[int]:
    """Return the row ids of the turns that match."""
    all_turns = turns.stream(namespace, turns.rows_of(namespace))
    return [row for row, turn in all_turns if turn_matches(turn, matches)]


def pins_goals_and_reasons(namespace: OpenNamespace, matches: Matcher) -> list[ErasureStep]:
    """Return the steps that erase the pins, sessions' goals and models, and checkpoints' reasons that match."""
    steps: list[ErasureStep] = []
    for pin in pins.pinned(namespace):
        if matches(pin.text):
            steps.append((pin.id, partial(pins.remove, namespace, pin)))
    for session in sessions.listing(namespace):
        if matches(session.info.goal):
            steps.append((f"the goal of {session.info.name}", partial(sessions.erase_goal, namespace, session)))
        if session.info.model and matches(session.info.model):
            steps.append(model_step(namespace, session))
    for checkpoint in checkpoints.listing(namespace):
        if matches(checkpoint.reason):
            steps.append((checkpoint.id, partial(checkpoints.erase_reason, namespace, checkpoint)))
    return steps


def model_step(namespace: OpenNamespace, session: sessions.SessionRow) -> ErasureStep:
    """Return the step that erases the name of a session's model."""
    return sessions.model_id(session.info.name), partial(sessions.erase_model, namespace, session)


def indexed_files(namespace: OpenNamespace, matches: Matcher) -> list[str]:
    """Return the sorted paths of the files in the code index whose content or path matches."""
    paths = set()
    for stored in code.load(namespace, code.rows_of(namespace)):
        if matches(stored.chunk.text) or matches(stored.path):
            paths.add(stored.path)
    return sorted(paths)


def drop_from_index(namespace: OpenNamespace, paths: list[str]) -> list[ErasureStep]:
    """Return the steps that drop these files from the code index."""
    return [(f"the index of {path}", partial(indexing.remove_file, namespace, path)) for path in paths]


def other_namespaces(namespace: OpenNamespace, matches: Matcher, planned: list[ErasureStep]) -> list[str]:
    """Return a description of each other namespace that will still match once the planned steps have run."""
    # A fact about the user is stored in the namespace `user`, but is erased along with its ticket here.
    planned_ids = {name for name, _ in planned if kind_of(name) in ("fact", "ticket")}
    found = []
    for row, name in namespace.visible_namespaces().items():
        if row == namespace.row:
            continue
        other = namespace.other(name)
        matching_records = {record_name for record_name, _ in erase_derived.steps_for_text(other, matches)}
        if name == USER:
            matching_records -= planned_ids
        if matching_records or turn_rows(other, matches):
            found.append(f"namespace {name}")
    return found


def session_labels(namespace: OpenNamespace, matches: Matcher) -> list[str]:
    """Return a description of each session's name or git branch that matches. These cannot be erased."""
    found = []
    for session in sessions.listing(namespace):
        name = session.info.name
        if matches(name):
            found.append(f"the name of session {name}")
        if matches(session.info.branch or ""):
            found.append(f"the git branch of session {name}")
    return found
