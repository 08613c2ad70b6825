"""Secrets in settings, where the rest of the line is the value, however short or odd it is."""

import re

from foldmem.redaction.names import CODE, PLAIN_NAME, VARIANT, is_harmless, is_stand_in

_HIDDEN = "[redacted:secret]"
_INI = r"(?i)\.(?:ini|cfg|conf|cnf|properties|service)(?:\.\w+)?$|(?:^|/)\.env\b"
_YAML = r"(?i)^(?!\.agentlas/).*\.ya?ml(?:\.\w+)?$"  # A blueprint holds instructions, and code in those.
_LINE = re.compile(
    rf"""(?mx) ^[ \t]{{0,40}} (?:export\ |-\ |[\#;]\ ?)?
    (?P<name> [\w.-]{{0,60}}? (?: {PLAIN_NAME} | token(?=\W{{1,30}}[A-Za-z0-9]{{16}}) ) ) {VARIANT}
    (?P<between> [ \t]{{0,30}}=[ \t]{{0,30}} | :[ \t]{{1,30}} ) (?P<quote>["']?+)
    (?P<value>\S[^\r\n]{{2,500}}?) (?=(?P=quote) (?:[ \t]{{1,30}}\#|[ \t]{{0,30}}\r?$))"""
)
_KUBERNETES_DATA = r"(?m)^(?:data|stringData):[ \t\r]*\n(?: .*\n?)+"
_KUBERNETES_VALUE = r"""(?m)^( +[\w.-]+: +["']?)([^\s"']{4,})"""


def without_secret_settings(text: str, file: str) -> str:
    text = _LINE.sub(lambda line: _hidden(line, "value") if _is_secret(line, file) else line[0], text)
    if "kind: Secret" not in text:
        return text
    return "".join(map(_without_kubernetes_data, re.split(r"(?m)^(?=---|```)", text)))


def _is_secret(line: re.Match[str], file: str) -> bool:
    name, between = line["name"], line["between"]
    value = re.sub(r"^\[redacted:\w+\](?=\S)", "part", line["value"])  # Redaction stops at a sign such as & or ;.
    if is_harmless(name) or is_stand_in(value) or re.match(r"[!&|>]|.*(?:\$[(\w]|`)", value):
        return False
    if re.search(_INI, file):
        return " " not in value or not re.search("(?i)password|secret|key|token", value)  # That is a label.
    if re.search(_YAML, file) and between.startswith(":"):
        return " " not in value and name.lower() != "pass"
    if between != "=" or not name.isupper() or name in ("PASS", "PWD"):
        return False
    if line["quote"]:
        return line["quote"] not in value and not re.search("(?i)password|secret|key|token", value)
    return not (re.search(r"""[\s"'(\[]|[,;)\\]$""", value) or re.fullmatch(CODE, value))


def _without_kubernetes_data(document: str) -> str:
    def emptied(data: re.Match[str]) -> str:
        return re.sub(_KUBERNETES_VALUE, lambda line: line[0] if is_stand_in(line[2]) else _hidden(line, 2), data[0])

    return re.sub(_KUBERNETES_DATA, emptied, document) if re.search(r"(?m)^kind: Secret\s", document) else document


def _hidden(line: re.Match[str], group: str | int) -> str:
    return line.string[line.start() : line.start(group)] + _HIDDEN
