"""Which whole files must not be in a repo that is shared, by their names or by what they hold."""

import re

from pathspec import GitIgnoreSpec

from foldmem.builder.privacy import decode_text

CLUTTER = (
    ".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", ".DS_Store", ".mypy_cache", ".pytest_cache",
    ".ruff_cache",
)  # fmt: skip
# Names, as in a .gitignore, in lower case.
_PRIVATE = {
    "credentials": """
        .env* *.env !.env.example !.env.sample !.env.template !.env.dist *.env.local env.local env.production .dev.vars*
        .netrc _netrc netrc .npmrc .pypirc .pgpass pgpass pgpass.conf .htpasswd .git-credentials .s3cfg .boto
        .my.cnf .vault-token .ssh/ .aws/ .azure/ .gnupg/ .kube/ kubeconfig kubeconfig.y*ml *.kubeconfig .docker/
        .dockercfg .dockerconfigjson id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.jks
        *.keystore *.ppk *.kdbx *.tfstate* *.tfvars *.tfvars.json .credentials* credentials credentials.json
        credentials.y*ml credentials.toml !credentials/ .secrets secrets/ secrets.json secrets.y*ml secrets.toml
        secrets.txt auth.json token.json token.pickle oauth_creds.json google_accounts.json service-account*.json
        client_secret*.json cookies.txt .token token.txt *_token.txt *api?key.txt apikey.txt *password.txt
        passwords.txt .vault?pass* vault?pass.txt""",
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
_BACKUP = r"(?<=[^/])(?:\.(?:bak|backup|old|orig)|~)$"
_SUBJECT = r"(?:^|(?<=/))(skills?|commands)/[^/]+/"  # A skill named "logs" is about them.
_SPOKEN = r'"(?:role|type|sender)"\s*:\s*"(?:user|human|assistant|gemini|session_meta)"'
_SAID = r'"(?:content|text|parts|message|payload)"\s*:'
_DATED = r'(?i)"(?:session(?:_?id)?|timestamp|parentUuid|at|created_?at|create_time)"\s*:'
_ANSWERED = r'"role"\s*:\s*"(?:assistant|model)"'
_SPEAKER = r"(?im)^(?:(?:#+ |\*\*|_\*\*)?(?:{})(?: said)?[*_]*(?::|\s*$)|[{}] )"
_ASKS, _ANSWERS = (
    _SPEAKER.format("user|human|you", ">❯"),
    _SPEAKER.format("assistant|claude|chatgpt|gemini|codex", "⏺●"),
)
# In a name: a conversation with no dates was written to teach or to test.
_MADE_UP = r"(?i)(?<![a-z])(?:example|eval|few.?shot|fixture|prompt|test|skill|agent|command|(?:claude|gemini)\.md)"


def private_kind(name: str, data: bytes = b"") -> str | None:
    """Why the whole file is private, if it is. A folder's name ends in a slash."""
    plain = re.sub(_SUBJECT, r"\1/any/", re.sub(_BACKUP, "", name.lower()))
    if named := next((kind for kind, spec in _SPECS.items() if spec.match_file(plain)), None):
        return named
    if data.startswith(b"SQLite format 3\0"):
        return "private memory"
    start, _ = decode_text(data[:200_000]) or ("", "")
    return "a transcript" if _is_conversation(start.lstrip("\ufeff \t\r\n"), bool(re.search(_MADE_UP, name))) else None


def _is_conversation(text: str, may_be_made_up: bool) -> bool:
    if re.match(r'[\[\s]*\{\s*"', text):
        is_real = re.search(_DATED, text) or (re.search(_ANSWERED, text) and not may_be_made_up)
        return bool(is_real and re.search(_SPOKEN, text) and re.search(_SAID, text))
    opening = "\n".join(text.split("\n", 15)[:15])
    return bool(not may_be_made_up and re.search(_ASKS, opening) and len(re.findall(_ANSWERS, text)) > 1)
