"""Working out where one run of Codex would send its requests, and the arguments that send them to the proxy."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.hosts import codex
from foldmem.hosts.installer import SERVER, foldmem_command
from foldmem.proxy.upstream import Upstream, checked_url
from foldmem.readers.lenient import mapping, string

OPENAI = "openai"  # The name of Codex's own provider.
OPENAI_UPSTREAM = Upstream("https://api.openai.com/v1", chatgpt_url="https://chatgpt.com/backend-api/codex")


def config_for(words: Sequence[str]) -> Fields:
    """Return the settings of a run with these arguments: those of config.toml, then its profile's, then its flags'."""
    config = _read(codex.home() / "config.toml")
    for _, name in _values(words, "-p", "--profile"):
        config = _merged(config, _read(codex.home() / f"{name}.config.toml"))
    for _, override in _values(words, "-c", "--config"):
        config = _merged(config, _as_settings(override))
    if "--oss" in words:
        config["model_provider"] = "oss"  # Codex has this one's address built in.
    return config


def upstream(config: Fields) -> Upstream:
    """Return the provider that Codex would use. Raise BadInput if that cannot be told."""
    name = _provider(config)
    if name == OPENAI:
        url = string(config.get("openai_base_url"))
        return Upstream(checked_url(url)) if url else OPENAI_UPSTREAM
    provider = mapping(mapping(config.get("model_providers")).get(name))
    if not provider.get("base_url"):
        raise BadInput(f"Codex's provider {name} has no base_url in config.toml. Add it, or use: foldmem proxy")
    return Upstream(checked_url(string(provider["base_url"])))


def arguments(config: Fields, words: Sequence[str], url: str) -> list[str]:
    """Return the user's arguments and ours, which give Codex the proxy's URL, and the unfold tool if it has none."""
    name = _provider(config)
    settings: Fields = {"openai_base_url" if name == OPENAI else f"model_providers.{name}.base_url": url}
    if SERVER not in mapping(config.get("mcp_servers")):
        command, *command_words = foldmem_command("mcp")
        server = {"command": command, "args": command_words, "omit_tools_from": ["deferred"]}
        settings |= {f"mcp_servers.{SERVER}.{key}": value for key, value in server.items()}
    ours = []
    for key, value in settings.items():
        ours += ["-c", f"{key}={json.dumps(value, ensure_ascii=False)}"]
    # Ours go after the last of the user's, since a later one wins.
    place = max((end for end, _ in _values(words, "-c", "--config")), default=0)
    return [*words[:place], *ours, *words[place:]]


def _provider(config: Fields) -> str:
    return string(config.get("model_provider")) or OPENAI


def _values(words: Sequence[str], short: str, long: str) -> Iterator[tuple[int, str]]:
    """Yield each value of a flag, after the index of the next argument."""
    for index, word in enumerate(words):
        if word == "--":
            return
        if word in (short, long) and index + 1 < len(words):
            yield index + 2, words[index + 1]
        elif joined := re.fullmatch(rf"(?s)(?:{long}=|{short}=?)(.+)", word):
            yield index + 1, joined[1]


def _as_settings(override: str) -> Fields:
    """Return `a.b=value` as nested settings. As in Codex, a value that is not TOML is a text."""
    path, _, text = override.partition("=")
    value = text.strip()
    with suppress(tomllib.TOMLDecodeError):
        value = tomllib.loads(f"value = {text}")["value"]
    *outer_keys, key = path.strip().split(".")
    settings: Fields = {key: value}
    for outer_key in reversed(outer_keys):
        settings = {outer_key: settings}
    return settings


def _merged(settings: Fields, overrides: Fields) -> Fields:
    merged = dict(settings)
    for key, value in overrides.items():
        merged[key] = _merged(mapping(settings.get(key)), value) if isinstance(value, dict) else value
    return merged


def _read(path: Path) -> Fields:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Fix that line.") from None
