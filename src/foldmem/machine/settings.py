"""foldmem's settings, how they are loaded and validated, and where its files are.

A setting comes from the first of these that has it: FOLDMEM_* variables, config.toml, AGRES_* variables, defaults.
"""

import os
from datetime import tzinfo
from typing import Any, NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.limits import MAX_BUDGET, MIN_BUDGET
from foldmem.core.text import quoted
from foldmem.core.times import parse_zone
from foldmem.machine.home import config_path as config_path
from foldmem.machine.home import home as home
from foldmem.machine.home import state_path as state_path

DEFAULT_BUDGET = 262_144


class Settings(NamedTuple):
    """The value of every setting, with its default. `RULES` says what each one means."""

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
    distil_every: int = 20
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
    timezone: str = "UTC"
    advice: bool = True

    @property
    def zone(self) -> tzinfo:
        """The time zone in which times are shown, and in which bare dates and words such as "yesterday" are read."""
        return parse_zone(self.timezone)


class Rule(NamedTuple):
    """What a setting means, and which values it accepts."""

    kind: type  # bool, int, float, str, or tuple for a list of texts.
    meaning: str
    minimum: float = 0
    maximum: float = MAX_BUDGET
    agres: str = ""  # The variable with which agres, an earlier tool, set the same thing.


RULES = {
    "budget": Rule(
        int,
        f"Tokens in a window. Unset: {DEFAULT_BUDGET:,}, or the model's context size if that is less.",
        minimum=MIN_BUDGET,
        agres="AGRES_WINDOW_BUDGET",
    ),
    "model": Rule(str, "The model that reads the window. Unset: the session's own.", agres="AGRES_MODEL"),
    "context_size": Rule(int, "That model's context size in tokens.", minimum=MIN_BUDGET),
    "clip_chars": Rule(
        int, "A longer turn is clipped in the window.", minimum=200, agres="AGRES_MAX_WINDOW_ITEM_CHARS"
    ),
    "window_turns": Rule(
        int, "Fold when the window holds more turns than this.", minimum=2, agres="AGRES_MAX_WINDOW_ITEMS"
    ),
    "fold_at": Rule(float, "Fold when the window passes this share of the budget.", minimum=0.1, maximum=1),
    "fold_to": Rule(float, "Fold down to this share of the budget.", maximum=0.95),
    "redact": Rule(bool, "Replace secrets before anything is written."),
    "namespace": Rule(str, "Whose memory. Unset: this repository's."),
    "session": Rule(str, "The session that commands mean. Unset: the open one last active."),
    "url": Rule(str, "The store: a path or a postgresql:// URL. Unset: memory.db in foldmem's home."),
    "read_only": Rule(bool, "Refuse every write, as for a sub-agent."),
    "wake_lines": Rule(int, "At most this many lines from wake.", minimum=1, maximum=100_000),
    "brief_budget": Rule(int, "Tokens of the brief that hooks inject."),
    "prompt_budget": Rule(int, "Tokens that hooks may recall on a prompt. 0 turns that off."),
    "exclude": Rule(tuple, "Folders whose sessions are neither captured nor imported."),
    "semantic": Rule(bool, "Search by meaning too, once `index --semantic` has made vectors."),
    "embedding_model": Rule(str, "An ONNX model's folder or name on Hugging Face, or a model at embedding_url."),
    "embedding_url": Rule(str, "An OpenAI-compatible endpoint for embeddings. Unset: they are made on this machine."),
    "keep_turns": Rule(
        int, "So many recent turns, with their tools' results, stay through an automatic fold.", minimum=1
    ),
    "fold_every": Rule(int, "An agent also folds after every so many replies of a session. 0 is never."),
    "distil_every": Rule(int, "Replies of a run after which an agent is asked what to remember. 0 is never."),
    "base_url": Rule(str, "An endpoint to use in place of the provider's own."),
    "fallback_models": Rule(tuple, "Models to try, in order, when the agent's own fails."),
    "switch": Rule(tuple, "Rules that change the model, such as cost>0.5=deepseek-flash."),
    "summary_model": Rule(str, "Summarises folded turns, and notes for nap --auto."),
    "curator_model": Rule(str, "Writes skills, and gives the curator a second opinion on conflicts."),
    "price": Rule(str, "Dollars for a million tokens in and out, such as 3/15. Unset: the model's listed price."),
    "max_output": Rule(int, "At most this many tokens in a reply.", minimum=1),
    "thinking": Rule(bool, "Ask the model to think, where it can."),
    "retries": Rule(int, "How often a failed request is tried again.", maximum=20),
    "requests_per_minute": Rule(int, "At most this many requests to models. 0 is no limit."),
    "allow_tools": Rule(tuple, "Tools that run without asking."),
    "ask_tools": Rule(tuple, "Tools that ask first."),
    "deny_tools": Rule(tuple, "Tools that never run."),
    "blocked_commands": Rule(tuple, "More commands that the bash tool refuses."),
    "bash_timeout": Rule(float, "Seconds after which a command is killed.", minimum=0.1),
    "sandbox": Rule(bool, "Run commands under bubblewrap."),
    "sandbox_network": Rule(bool, "Let commands in the sandbox use the network."),
    "max_depth": Rule(int, "How deep sub-agents may nest.", maximum=10),
    "search_url": Rule(str, "A SearXNG server for web_search."),
    "webhook_url": Rule(str, "Told when a run ends."),
    "learn": Rule(bool, "Keep what worked in a run as a skill."),
    "skill_budget": Rule(int, "Tokens of skills that a run or a prompt may be given. 0 turns that off."),
    "base_model": Rule(str, "The model that adapters are trained on: a folder, or a name on Hugging Face."),
    "timezone": Rule(str, "The zone in which times are shown and dates are read, such as Europe/Berlin or +08:00."),
    "advice": Rule(bool, "Let hooks say that a command was refused or replaced before, and what fixed an error."),
}

_TRUE_WORDS = ("true", "yes", "on", "1")
_FALSE_WORDS = ("false", "no", "off", "0")


def opencode_database() -> str:
    """Return the path of the database in which opencode keeps all of its sessions."""
    data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(data_home, "opencode", os.environ.get("OPENCODE_DB") or "opencode.db")


def store_path(url: str | None) -> str:
    """Return the SQLite file that the `url` setting names. A folder stands for the memory.db inside it."""
    if not url:
        path = os.path.join(home(), "memory.db")
    elif "://" in url:
        raise BadInput(
            f"a store cannot be at a {url.partition(':')[0]}:// URL. "
            "Give a path or a postgresql:// URL. For a team's server: foldmem sync URL"
        )
    else:
        path = os.path.abspath(os.path.expanduser(url))
    if os.path.isdir(path):
        return os.path.join(path, "memory.db")
    return path


def load() -> Settings:
    """Return the settings that the environment and config.toml give. Raise BadInput if one is invalid."""
    return combined({key: value for key, (value, _) in sources().items()})


def combined(values: dict[str, Any]) -> Settings:
    """Return the defaults with these values in their place. Raise BadInput if two of them conflict."""
    settings = Settings(**values)
    if settings.fold_to >= settings.fold_at:
        raise BadInput(f"fold_to ({settings.fold_to}) must be less than fold_at ({settings.fold_at}). Change either.")
    return settings


def sources() -> dict[str, tuple[Any, str]]:
    """Return each setting that is set, with its value and the variable or file that the value came from."""
    given: dict[str, tuple[object, str]] = {}
    for key, rule in RULES.items():
        if rule.agres:
            given[key] = os.environ.get(rule.agres), rule.agres
    for key, value in _read_config().items():
        given[key] = value, config_path()
    for key in RULES:
        variable = f"FOLDMEM_{key.upper()}"
        if os.environ.get(variable):
            given[key] = os.environ[variable], variable

    valid = {}
    for key, (value, where) in given.items():
        if value not in (None, ""):
            valid[key] = validated(key, value, where), where
    return valid


def rule_for(key: str, where: str) -> Rule:
    """Return a setting's rule. If there is no such setting, raise BadInput, naming `where` the key came from."""
    if key not in RULES:
        raise BadInput(f"{where}: {quoted(key)} is not a setting. Use one of: {', '.join(RULES)}.")
    return RULES[key]


def validated(key: str, value: object, where: str) -> Any:
    """Return a value as its setting's type, or raise BadInput. Any type may be given as text, as a shell gives it."""
    rule = rule_for(key, where)
    if key == "timezone":
        return _validated_zone(str(value).strip(), where)
    try:
        return _converted(value, rule)
    except (TypeError, ValueError):
        raise BadInput(f"{where}: {key} is {quoted(value)}. Use {_accepted_values(rule)}.") from None


def config_text() -> str:
    """Return the text of config.toml, or "" if there is no such file."""
    try:
        with open(config_path(), encoding="utf-8-sig") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise BadInput(f"{config_path()} is not UTF-8. Save it as UTF-8.") from None


def _read_config() -> dict[str, Any]:
    text = config_text()
    if not text:
        return {}
    import tomllib

    try:
        return {key.lower(): value for key, value in tomllib.loads(text).items()}
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{config_path()} is not valid TOML: {error}. Fix that line.") from None


def _validated_zone(name: str, where: str) -> str:
    try:
        parse_zone(name)
    except ValueError:
        advice = "Use a name that this machine knows, such as Europe/Berlin, or an offset such as +08:00"
        raise BadInput(f"{where}: timezone is {quoted(name)}. {advice}.") from None
    return name


def _converted(value: object, rule: Rule) -> object:
    """Return the value as the rule's type. Raise ValueError or TypeError if the rule does not accept it."""
    text = str(value).strip()
    if rule.kind is bool and text.lower() in _TRUE_WORDS + _FALSE_WORDS:
        return text.lower() in _TRUE_WORDS
    if rule.kind is tuple and isinstance(value, str | list | tuple):
        items = value.split(",") if isinstance(value, str) else value
        return tuple(item for item in map(str.strip, items) if item)
    if rule.kind is str and isinstance(value, str):
        return text
    if rule.kind in (int, float) and rule.minimum <= rule.kind(text) <= rule.maximum:
        return rule.kind(text)
    raise ValueError(text)


def _accepted_values(rule: Rule) -> str:
    descriptions = {
        bool: "true or false",
        str: "text in quotes",
        tuple: "a list of texts",
        int: f"a whole number from {rule.minimum} to {rule.maximum}",
        float: f"a number from {rule.minimum} to {rule.maximum}",
    }
    return descriptions[rule.kind]
