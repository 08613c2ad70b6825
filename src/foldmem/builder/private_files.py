"""Tell which whole files must stay out of a shared repo, by their names or by what they hold."""

import re

from pathspec import GitIgnoreSpec

from foldmem.builder.privacy import decode_text
from foldmem.redaction.credential_files import CREDENTIAL_FILES

# What other tools keep in a folder. These are passed over, and not reported.
TOOL_FILES = frozenset([
    ".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", ".DS_Store", ".mypy_cache", ".pytest_cache",
    ".ruff_cache",
])  # fmt: skip

# The names of each kind of private file, as lower-case lines of a .gitignore.
_PRIVATE_NAMES = {
    "credentials": CREDENTIAL_FILES,
    "a transcript": """
        **/.claude/projects/ **/.claude/todos/ **/.claude/file-history/ **/.claude/shell-snapshots/
        **/.claude/session*/ **/.claude/paste-cache/ **/.codex/*sessions/ **/.gemini/tmp/ **/.gemini/history/
        history.jsonl rollout-*.jsonl .specstory/ .aider*history* transcripts/ /sessions/*.json* /sessions/*.md
        /chats/ /conversations/ transcript.md transcript.txt transcript*.json* chat?history* .*_history""",
    "a log": "*.log *.log.* logs/ /log/ **/.codex/log/ **/.claude/debug/ **/.claude/statsig/ nohup.out *.har",
    "private memory": """
        claude.local.md agents.override.md *.local.md .foldmem/ .agres/ .optmem/ .orager/ .memory/ /memory/**/*.md
        /memory/*.json* /memories/ /private/ /user.md /memory.md **/.claude/*memory*/ **/.codex/memories/
        **/.claude/memory.md **/.gemini/memory.md **/.claude/plans/ *.private.* *.db *.db-wal *.db-shm *.sqlite*""",
    "one person's settings": "settings.local.json .claude.json **/.gemini/trustedfolders.json **/.gemini/projects.json",
    "an archive, which cannot be checked": "*.zip *.tar *.tgz *.gz *.bz2 *.xz *.7z *.zst *.rar",
}
_MATCHERS = {kind: GitIgnoreSpec.from_lines(names.split()) for kind, names in _PRIVATE_NAMES.items()}

_BACKUP_SUFFIX = r"(?x) (?<=[^/]) (?: \.(?:bak|backup|old|orig) | ~ ) $"  # .env.bak, .env~
_FOLDER_OF_A_SKILL = r"(?x) (?: ^ | (?<=/) ) (?P<parent> skills? | commands ) / [^/]+ /"  # skills/logs/

_BYTES_TO_READ = 200_000
_OPENING_LINES = 15

# The signs of a conversation in JSON.
_STARTS_AS_JSON = r'[\[\s]*\{\s*"'
_JSON_SPEAKER = r'"(?:role|type|sender)"\s*:\s*"(?:user|human|assistant|gemini|session_meta)"'
_JSON_TEXT = r'"(?:content|text|parts|message|payload)"\s*:'
_JSON_SESSION_OR_TIME = r'(?i)"(?:session(?:_?id)?|timestamp|parentUuid|at|created_?at|create_time)"\s*:'
_JSON_REPLY = r'"role"\s*:\s*"(?:assistant|model)"'

# And in text: "## User", "**Claude said:**", or the sign that a terminal puts before a message.
_START_OF_MESSAGE = r"""(?imx) ^ (?:
    (?: \#+[ ] | \*\* | _\*\* )? (?:{speakers}) (?:\ said)? [*_]* (?: : | \s*$ )
    | [{signs}] [ ]
)"""
_USER_MESSAGE = _START_OF_MESSAGE.format(speakers="user|human|you", signs=">❯")
_MODEL_MESSAGE = _START_OF_MESSAGE.format(speakers="assistant|claude|chatgpt|gemini|codex", signs="⏺●")

# In a file with such a name, a conversation with no dates was written to teach or to test.
_NAME_OF_AN_EXAMPLE = r"""(?ix) (?<![a-z])
    (?: example | eval | few.?shot | fixture | prompt | test | skill | agent | command | (?:claude|gemini)\.md )"""


def private_kind(name: str, data: bytes = b"") -> str | None:
    """Return what kind of private thing the whole file is, or None if it is not. A folder's name ends in a slash."""
    plain_name = re.sub(_BACKUP_SUFFIX, "", name.lower())
    plain_name = re.sub(_FOLDER_OF_A_SKILL, r"\g<parent>/any/", plain_name)  # A skill named "logs" is about them.
    for kind, matcher in _MATCHERS.items():
        if matcher.match_file(plain_name):
            return kind

    if data.startswith(b"SQLite format 3\0"):
        return "private memory"
    decoded = decode_text(data[:_BYTES_TO_READ])
    if decoded and _is_conversation(name, decoded.text.lstrip("\ufeff \t\r\n")):
        return "a transcript"
    return None


def _is_conversation(name: str, text: str) -> bool:
    may_be_example = re.search(_NAME_OF_AN_EXAMPLE, name) is not None
    if re.match(_STARTS_AS_JSON, text):
        return _is_json_conversation(text, may_be_example)
    if may_be_example:
        return False
    opening = "\n".join(text.split("\n", _OPENING_LINES)[:_OPENING_LINES])
    return re.search(_USER_MESSAGE, opening) is not None and len(re.findall(_MODEL_MESSAGE, text)) > 1


def _is_json_conversation(text: str, may_be_example: bool) -> bool:
    if not re.search(_JSON_SPEAKER, text) or not re.search(_JSON_TEXT, text):
        return False
    if re.search(_JSON_SESSION_OR_TIME, text):
        return True
    return not may_be_example and re.search(_JSON_REPLY, text) is not None
