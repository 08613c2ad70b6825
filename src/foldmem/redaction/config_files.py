"""The strict level's rules for settings, where the rest of the line is the value, however short or odd it is."""

import re

from foldmem.redaction.names import NAME_SUFFIX, SECRET_NAME, is_harmless
from foldmem.redaction.rules import mark
from foldmem.redaction.values import is_code, is_placeholder

# app.ini, my.cnf.example, .env.local
_INI_FILE = r"(?ix) \.(?:ini|cfg|conf|cnf|properties|service) (?:\.\w+)? $ | (?:^|/) \.env \b"
# Not a blueprint in .agentlas/, which holds instructions, and code in those.
_YAML_FILE = r"(?ix) ^ (?!\.agentlas/) .* \.ya?ml (?:\.\w+)? $"

# export DB_PASSWORD="two words"  # a comment
_SETTING = re.compile(
    rf"""(?mx)
    ^ [ \t]{{0,40}} (?: export\  | -\  | [\#;]\ ? )?    # It may be exported, in a list, or commented out.
    (?P<name> [\w.-]{{0,60}}? (?: {SECRET_NAME} | token (?=\W{{1,30}}[A-Za-z0-9]{{16}}) ) ) {NAME_SUFFIX}
    (?P<operator> [ \t]{{0,30}} = [ \t]{{0,30}} | : [ \t]{{1,30}} )
    (?P<quote> ["']?+ )
    (?P<value> \S [^\r\n]{{2,500}}? )
    (?= (?P=quote) (?: [ \t]{{1,30}} \# | [ \t]{{0,30}} \r? $ ) )    # A comment follows, or the line ends.
    """
)

# A YAML tag, anchor or block, or a value that a shell would expand.
_COMPUTED_VALUE = r"(?x) [!&|>] | .* (?: \$[(\w] | ` )"
# Spaces, quotes, brackets or a trailing comma, as an expression in a program has.
_EXPRESSION = r"""(?x) [\s"'(\[] | [,;)\\]$"""

_START_OF_YAML_DOCUMENT = r"(?m)^(?=---|```)"
_KUBERNETES_DATA = r"(?mx) ^ (?:data|stringData): [ \t\r]*\n (?: [ ].*\n? )+"  # With its indented lines.
_KUBERNETES_ENTRY = r"""(?mx) ^ [ ]+ [\w.-]+ : [ ]+ ["']? (?P<value> [^\s"']{4,} )"""


def redact_settings(text: str, file: str) -> str:
    """Redact the settings that hold secrets, and the data of Kubernetes Secrets. `file` tells the text's format."""

    def redact_setting(setting: re.Match[str]) -> str:
        if _is_secret(setting, file):
            return _without_value(setting)
        return setting[0]

    text = _SETTING.sub(redact_setting, text)
    if "kind: Secret" not in text:
        return text
    documents = re.split(_START_OF_YAML_DOCUMENT, text)
    return "".join(map(_redact_kubernetes_secret, documents))


def _is_secret(setting: re.Match[str], file: str) -> bool:
    name = setting["name"]
    # The standard level stops at a sign such as & or ;. What it left of such a value is still a secret.
    value = re.sub(r"^\[redacted:\w+\](?=\S)", "part", setting["value"])
    if is_harmless(name) or is_placeholder(value) or re.match(_COMPUTED_VALUE, value):
        return False

    if re.search(_INI_FILE, file):
        return " " not in value or not _is_label(value)
    if re.search(_YAML_FILE, file) and setting["operator"].startswith(":"):
        return " " not in value and name.lower() != "pass"

    # In any other file, only a shell's NAME=value counts. PASS may be a test's result, and PWD is a folder.
    if setting["operator"] != "=" or not name.isupper() or name in ("PASS", "PWD"):
        return False
    if setting["quote"]:
        return setting["quote"] not in value and not _is_label(value)
    return not re.search(_EXPRESSION, value) and not is_code(value)


def _is_label(value: str) -> bool:
    """Return whether the value speaks of a secret, as "Enter your password" does."""
    return re.search("(?i)password|secret|key|token", value) is not None


def _redact_kubernetes_secret(document: str) -> str:
    if not re.search(r"(?m)^kind: Secret\s", document):
        return document
    return re.sub(_KUBERNETES_DATA, _redact_kubernetes_data, document)


def _redact_kubernetes_data(data: re.Match[str]) -> str:
    def redact_entry(entry: re.Match[str]) -> str:
        if is_placeholder(entry["value"]):
            return entry[0]
        return _without_value(entry)

    return re.sub(_KUBERNETES_ENTRY, redact_entry, data[0])


def _without_value(match: re.Match[str]) -> str:
    """Return the matched text, which ends with the group `value`, with a mark in place of that."""
    return match.string[match.start() : match.start("value")] + mark("secret")
