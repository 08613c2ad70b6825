"""What must not be in a repo that is shared: secrets and home paths in text, and whole files of some kinds."""

import codecs
import re
from collections.abc import Iterator
from typing import Any

from pathspec import GitIgnoreSpec

from foldmem.core.redaction import redact

_HOME = re.compile(
    r"""(?x) (?:(?<![\w.~})\]-]) | (?<=\\[nt]) | (?<=\ -[IL]) ) (?:
        (?: [A-Za-z]: | (?:/mnt|/cygdrive)?/[a-z] ) (?P<step>\\\\|[\\/]) (?i:Users|Documents\ and\ Settings) (?P=step)
            (?!(?i:Public|Default)\b) (?: \w[\w.'-]*(?:\ [\w.'-]+){1,2}(?=(?P=step)) | \w(?:[\w.~-]*\w)? )
      | (?: \\{2,4}wsl[$.\w]*\\+[\w.-]+\\+home\\+ | (?:/var|/usr)?\\?/(?:home|Users)\\?/ )
            (?!(?:linuxbrew|node|runner|Shared)(?![\w.-])) \w(?:[\w.-]*\w)?
      | /root(?=/\S) )"""
)
# Stricter than the log's redaction, which must leave code alone: in configuration, the name says enough.
_NAMED_SECRET = re.compile(
    r"""(?x) ( (?: (?:API_?KEY|ACCESS_KEY|SECRET(?:_KEY)?|_TOKEN|PASSWORD|PASSWD|_PASS) (?: ["']?\ *[:=]\ *["'] | = )
        | (?i:password|passwd|client_?secret|api_?key)"\ *:\ *" | (?i:--(?:token|password|api-key))(?:=|",\s*") )
        | (?m:^)[\ -]*(?:[A-Z_]*PASSWORD|password):\ +
            (?!(?:string|number|boolean|required|optional)\b)(?=\S+\r?(?m:$)) )
    (?! [A-Z_]+["'\s] | (?i:your|xxx|example|changeme|placeholder|os\.|process\.) )
    [^\s"'`\\$<{\[(*%.~/] [^\s"'`\\()\[\],;]{5,200}+ (?![(\[])"""
)
# Names, as in a .gitignore, in lower case.
_PRIVATE = {
    "credentials": """
        .env* *.env !.env.example !.env.sample !.env.template .netrc _netrc .npmrc .pypirc .pgpass .htpasswd
        .git-credentials .ssh/ .aws/ .gnupg/ .kube/ .docker/ kubeconfig id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem
        *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx *.tfstate* *.tfvars .credentials* credentials
        credentials.json credentials.y*ml credentials.toml !credentials/ .secrets secrets/ secrets.json secrets.y*ml
        secrets.toml secrets.txt auth.json token.json oauth_creds.json google_accounts.json service-account*.json
        cookies.txt""",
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
_SPECS = {kind: GitIgnoreSpec.from_lines(names.split()) for kind, names in _PRIVATE.items()}
_SPOKEN = r'"(?:role|type)"\s*:\s*"(?:user|assistant|gemini|session_meta)"'
_DATED = r'(?i)"(?:session(?:_?id)?|timestamp|parentUuid|at|created_?at)"\s*:'
_ANSWERED = r'"role"\s*:\s*"(?:assistant|model)"'
_MADE_UP = r"(?i)example|eval|few.?shot|fixture|prompt|test"  # In a name: a conversation with no dates is not real.


def private_kind(name: str, data: bytes = b"") -> str | None:
    """Why the whole file is private, if it is. A folder's name ends in a slash."""
    if named := next((kind for kind, spec in _SPECS.items() if spec.match_file(name.lower())), None):
        return named
    if data.startswith(b"SQLite format 3\0"):
        return "private memory"
    start = data[:200_000].decode(errors="replace") if name.lower().endswith((".json", ".jsonl", ".ndjson")) else ""
    is_real = re.search(_DATED, start) or (re.search(_ANSWERED, start) and not re.search(_MADE_UP, name))
    return "a transcript" if is_real and re.search(_SPOKEN, start) else None


def text_of(data: bytes) -> tuple[str, str] | None:
    """The text and its encoding, unless the data is binary."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace"), "utf-16"
    return None if b"\0" in data else (data.decode("utf-8", "surrogateescape"), "utf-8")


def scrubbed(text: str, home: str = "~") -> str:
    """Every line keeps its number."""
    return _HOME.sub(lambda _: home, _without_secrets(text))


def scrubbed_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: scrubbed_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(scrubbed_value, value))
    return scrubbed(value) if isinstance(value, str) else value


def findings(data: bytes) -> Iterator[tuple[int, str]]:
    """Each line that holds something private, and what kind of thing. Never the thing itself."""
    text = found[0] if (found := text_of(data)) else data.decode("latin-1").replace("\0\0", " ").replace("\0", " ")
    for number, (line, clean) in enumerate(zip(text.split("\n"), _without_secrets(text).split("\n"), strict=True), 1):
        if clean.count("[redacted:") > line.count("[redacted:"):
            yield number, "a secret"
        if _HOME.search(clean):
            yield number, "a home path"


def _without_secrets(text: str) -> str:
    return _NAMED_SECRET.sub(r"\1[redacted:secret]", redact(text, keep_lines=True))
