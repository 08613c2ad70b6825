"""Settings: from FOLDMEM_* variables, then config.toml, then AGRES_* variables, then the defaults."""

import os
from typing import Any, NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.limits import LEAST_BUDGET, MOST_BUDGET
from foldmem.core.text import quoted

DEFAULT_BUDGET = 262_144


class Settings(NamedTuple):
    budget: int | None = None
    model: str | None = None
    context_size: int | None = None
    clip_chars: int = 12_000
    window_turns: int | None = None
    fold_at: float = 0.8
    fold_to: float = 0.5
    redact: bool = True
    namespace: str | None = None
    session: str | None = None
    url: str | None = None
    read_only: bool = False
    wake_lines: int = 96
    brief_budget: int = 1_000
    prompt_budget: int = 600
    exclude: tuple[str, ...] = ()
    semantic: bool = True
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    embedding_url: str | None = None
    keep_turns: int = 1
    fold_every: int = 0
    base_url: str | None = None
    fallback_models: tuple[str, ...] = ()
    switch: tuple[str, ...] = ()
    summary_model: str | None = None
    curator_model: str | None = None
    price: str | None = None
    max_output: int | None = None
    thinking: bool = False
    retries: int = 4
    requests_per_minute: int = 0
    allow_tools: tuple[str, ...] = ()
    ask_tools: tuple[str, ...] = ()
    deny_tools: tuple[str, ...] = ()
    blocked_commands: tuple[str, ...] = ()
    bash_timeout: float = 120
    sandbox: bool = False
    sandbox_network: bool = False
    max_depth: int = 2
    search_url: str | None = None
    webhook_url: str | None = None
    learn: bool = True
    skill_budget: int = 400
    base_model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Rule(NamedTuple):
    kind: type
    meaning: str
    least: float = 0
    most: float = MOST_BUDGET
    agres: str = ""


RULES = {
    "budget": Rule(
        int,
        f"Tokens in a window. Unset: {DEFAULT_BUDGET:,}, or the model's context size if that is less.",
        LEAST_BUDGET,
        agres="AGRES_WINDOW_BUDGET",
    ),
    "model": Rule(str, "The model that reads the window. Unset: the session's own.", agres="AGRES_MODEL"),
    "context_size": Rule(int, "That model's context size in tokens.", LEAST_BUDGET),
    "clip_chars": Rule(int, "A longer turn is clipped in the window.", 200, agres="AGRES_MAX_WINDOW_ITEM_CHARS"),
    "window_turns": Rule(int, "Fold when the window holds more turns than this.", 2, agres="AGRES_MAX_WINDOW_ITEMS"),
    "fold_at": Rule(float, "Fold when the window passes this share of the budget.", 0.1, 1),
    "fold_to": Rule(float, "Fold down to this share of the budget.", 0, 0.95),
    "redact": Rule(bool, "Replace secrets before anything is written."),
    "namespace": Rule(str, "Whose memory. Unset: this repository's."),
    "session": Rule(str, "The session that commands mean. Unset: the open one last active."),
    "url": Rule(str, "The store: a path or a postgresql:// URL. Unset: memory.db in foldmem's home."),
    "read_only": Rule(bool, "Refuse every write, as for a sub-agent."),
    "wake_lines": Rule(int, "At most this many lines from wake.", 1, 100_000),
    "brief_budget": Rule(int, "Tokens of the brief that hooks inject."),
    "prompt_budget": Rule(int, "Tokens that hooks may recall on a prompt. 0 turns that off."),
    "exclude": Rule(tuple, "Folders whose sessions are neither captured nor imported."),
    "semantic": Rule(bool, "Search by meaning too, once `index --semantic` has made vectors."),
    "embedding_model": Rule(str, "An ONNX model's folder or name on Hugging Face, or a model at embedding_url."),
    "embedding_url": Rule(str, "An OpenAI-compatible endpoint for embeddings. Unset: they are made on this machine."),
    "keep_turns": Rule(int, "So many recent turns, with their tools' results, stay through an automatic fold.", 1),
    "fold_every": Rule(int, "An agent also folds after every so many replies. 0 is never."),
    "base_url": Rule(str, "An endpoint to use in place of the provider's own."),
    "fallback_models": Rule(tuple, "Models to try, in order, when the agent's own fails."),
    "switch": Rule(tuple, "Rules that change the model, such as cost>0.5=deepseek-chat."),
    "summary_model": Rule(str, "Summarises folded turns, and notes for nap --auto."),
    "curator_model": Rule(str, "Writes skills, and gives the curator a second opinion on conflicts."),
    "price": Rule(str, "Dollars for a million tokens in and out, such as 3/15. Unset: the model's listed price."),
    "max_output": Rule(int, "At most this many tokens in a reply.", 1),
    "thinking": Rule(bool, "Ask the model to think, where it can."),
    "retries": Rule(int, "How often a failed request is tried again.", 0, 20),
    "requests_per_minute": Rule(int, "At most this many requests to models. 0 is no limit."),
    "allow_tools": Rule(tuple, "Tools that run without asking."),
    "ask_tools": Rule(tuple, "Tools that ask first."),
    "deny_tools": Rule(tuple, "Tools that never run."),
    "blocked_commands": Rule(tuple, "More commands that the bash tool refuses."),
    "bash_timeout": Rule(float, "Seconds after which a command is killed.", 0.1),
    "sandbox": Rule(bool, "Run commands under bubblewrap."),
    "sandbox_network": Rule(bool, "Let commands in the sandbox use the network."),
    "max_depth": Rule(int, "How deep sub-agents may nest.", 0, 10),
    "search_url": Rule(str, "A SearXNG server for web_search."),
    "webhook_url": Rule(str, "Told when a run ends."),
    "learn": Rule(bool, "Keep what worked in a run as a skill."),
    "skill_budget": Rule(int, "Tokens of skills that a run or a prompt may be given. 0 turns that off."),
    "base_model": Rule(str, "The model that adapters are trained on: a folder, or a name on Hugging Face."),
}

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("FOLDMEM_HOME") or "~/.foldmem"))


def config_path() -> str:
    return os.path.join(home(), "config.toml")


def state_path(name: str, make: bool = False) -> str:
    """Of a small file that hooks keep."""
    if make:
        os.makedirs(home(), mode=0o700, exist_ok=True)
        os.makedirs(os.path.join(home(), "hosts"), exist_ok=True)
    return os.path.join(home(), "hosts", name)


def opencode_database() -> str:
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(data, "opencode", "opencode.db")


def store_path(url: str | None) -> str:
    if url and "://" in url:
        raise BadInput(
            f"a store cannot be at a {url.partition(':')[0]}:// URL. "
            "Give a path or a postgresql:// URL. For a team's server: foldmem sync URL"
        )
    path = os.path.abspath(os.path.expanduser(url)) if url else os.path.join(home(), "memory.db")
    return os.path.join(path, "memory.db") if os.path.isdir(path) else path


def load() -> Settings:
    return combined({key: value for key, (value, _) in sources().items()})


def combined(values: dict[str, Any]) -> Settings:
    settings = Settings(**values)
    if settings.fold_to >= settings.fold_at:
        raise BadInput(f"fold_to ({settings.fold_to}) must be less than fold_at ({settings.fold_at}). Change either.")
    return settings


def sources() -> dict[str, tuple[Any, str]]:
    """Each setting that is set, with its value and where that came from."""
    found = {key: (os.environ.get(rule.agres), rule.agres) for key, rule in RULES.items() if rule.agres}
    found |= {key: (value, config_path()) for key, value in _read_config().items()}
    found |= {key: (os.environ[name], name) for key in RULES if os.environ.get(name := f"FOLDMEM_{key.upper()}")}
    return {
        key: (checked(key, value, where), where) for key, (value, where) in found.items() if value not in (None, "")
    }


def rule_for(key: str, where: str) -> Rule:
    if key not in RULES:
        raise BadInput(f"{where}: {quoted(key)} is not a setting. Use one of: {', '.join(RULES)}.")
    return RULES[key]


def checked(key: str, value: object, where: str) -> Any:
    """The value as its setting's type. Text is accepted for any type, as it comes from a shell."""
    rule, text = rule_for(key, where), str(value).strip()
    try:
        if rule.kind is bool:
            return _BOOLEANS[text.lower()]
        if rule.kind is tuple and isinstance(value, str | list | tuple):
            return tuple(filter(None, map(str.strip, value.split(",") if isinstance(value, str) else value)))
        if rule.kind is str and isinstance(value, str):
            return text
        if rule.kind in (int, float) and rule.least <= rule.kind(text) <= rule.most:
            return rule.kind(text)
    except (KeyError, TypeError, ValueError):
        pass
    bounds = f"from {rule.least} to {rule.most}"
    wanted = {
        bool: "true or false",
        str: "text in quotes",
        tuple: "a list of texts",
        int: f"a whole number {bounds}",
        float: f"a number {bounds}",
    }
    raise BadInput(f"{where}: {key} is {quoted(value)}. Use {wanted[rule.kind]}.")


def config_text() -> str:
    try:
        with open(config_path(), encoding="utf-8-sig") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise BadInput(f"{config_path()} is not UTF-8. Save it as UTF-8.") from None


def _read_config() -> dict[str, Any]:
    if not (text := config_text()):
        return {}
    import tomllib

    try:
        return {key.lower(): value for key, value in tomllib.loads(text).items()}
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{config_path()} is not valid TOML: {error}. Fix that line.") from None
