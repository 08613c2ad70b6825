"""What a reader of an agent's transcripts provides, and the batches of messages that it returns."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, IncomingMessage
from foldmem.core.limits import MB
from foldmem.core.text import well_formed

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

BATCH_BYTES = 8 * MB  # A large transcript is returned in batches of about this size.
# Raise this when a reader gets more out of a transcript than it did. `import` then reads the old ones again, once.
REVISION = 2
MISSING_OUTPUT = "large output whose file is missing"  # Counted among the unknown rows. Its preview is kept.
_MAX_FOLDER_CHARS = 1_000
# What a reader may raise on a file of a shape that nobody foresaw.
_SURPRISES = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


class SessionDetails(NamedTuple):
    """What a transcript says about its session, as far as it has been read."""

    host: str  # The reader's name.
    session: str
    parent: str | None = None  # Only a sub-agent's session has one.
    folder: str | None = None  # Where the agent ran, which decides the namespace.
    branch: str | None = None  # The git branch.
    model: str | None = None
    context_size: int | None = None
    used_tokens: int | None = None  # At the latest reply.
    title: str | None = None  # A cursor holds no conversation text, so None may mean that the title is unchanged.
    remote: str | None = None  # The repository's git remote, as `host/owner/name`.
    commit: str | None = None  # The hash of the commit that was checked out.
    folder_hash: str | None = None  # The SHA-256 of the folder's path, for an agent that records only that.
    folder_slug: str | None = None  # The same for one that records the path with dashes for its other characters.
    copy_of: str | None = None  # The session that it is a fork of, for an agent that gives copies new times.
    version: str | None = None  # Of the agent.


class Rewinds(NamedTuple):
    """What a whole transcript shows of its host's rewinds, as source ids."""

    rewound: list[str]
    standing: list[str]  # Turns that are not rewound, though an earlier read may have said so.
    lists_all: bool = False  # Whether `standing` is complete, so that any other turn was deleted by an undo.


class Batch(NamedTuple):
    """The next messages of one session. Each needs a `source_id` that is unique among all of the agent's sessions."""

    details: SessionDetails
    messages: list[IncomingMessage]
    cursor: str  # One line that says where to resume, once this batch and those before it are stored.
    unknown: dict[str, int]  # How many rows of each kind could not be read.
    rewinds: Rewinds | None = None  # None if there is no news of any.
    # Replies' token counts that came after the reply itself, by its source id. It may be in an earlier batch.
    late_usage: dict[str, Fields] | None = None


class AgentReader(NamedTuple):
    """A reader of one agent's transcripts, which may still be growing. The agent need not have hooks.

    `read` takes a path, the last batch's cursor or None, the session to pick from a file that holds many, and
    whether the agent has stopped writing. The fields after it are for what only some agents have.
    """

    name: str
    claims: Callable[["Opening"], bool]
    read: Callable[[str, str | None, str | None, bool], Iterator[Batch]]
    # The paths of its transcripts on this machine.
    history: Callable[[], Iterable[str]] | None = None
    # The endings of files that lie beside a transcript and are not to be imported.
    side_suffixes: tuple[str, ...] = ()
    # For a file that holds many sessions, when each last changed, in seconds since 1970. None for any other file.
    list_sessions: Callable[[str], dict[str, float] | None] | None = None
    # Whether a path is that of a sub-agent's transcript, which may start with a copy of its parent's turns.
    is_subagent: Callable[[str], bool] | None = None
    # A model's context size, for an agent that records it outside its transcripts.
    context_size: Callable[[str], int | None] | None = None
    # Whether undoing a request deletes its messages from the transcript.
    undo_deletes_messages: bool = False
    # The paths of the transcripts of a session's sub-agents, given that of its own, and its name.
    subagents: Callable[[str, str], Iterable[str]] | None = None
    # The path of a session's transcript, given its name and the path of another. It is needed for `copy_of`.
    transcript_of: Callable[[str, str], str | None] | None = None
    # Whether its transcripts seldom say where it ran. One that a person imports by its path then goes where they are.
    rarely_names_folder: bool = False
    # The newest version of the agent that the reader was checked against.
    checked_version: str | None = None

    def batches(
        self, path: str, cursor: str | None = None, session: str | None = None, *, ended: bool = False
    ) -> Iterator[Batch]:
        """Yield what is new in a transcript since `cursor`. Raise BadInput if the file cannot be read.

        A last reply that is plainly unfinished, such as a call without its result, waits for the next read. `ended`
        yields that reply too. If more of it does come, the rest is a turn of its own, unless the agent rewrites a
        reply in place, as opencode does: then the rest is missed.
        """
        try:
            for batch in self.read(path, cursor, session, ended):
                if _is_possible_path(batch.details.folder):
                    yield batch
                else:
                    yield batch._replace(details=batch.details._replace(folder=None))
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}. Give a transcript of {self.name} that can be read.") from None
        except BadInput:
            raise
        except _SURPRISES as error:
            raise BadInput(f"{path}: the reader of {self.name} could not make sense of it ({error!r}).") from error


def _is_possible_path(folder: str | None) -> bool:
    if not folder:
        return False
    return "\0" not in folder and len(folder) <= _MAX_FOLDER_CHARS and well_formed(folder) == folder
