"""The strict level's search for a secret's name with a value after it, in code, data or prose.

One broad pattern finds the candidates. The functions then weigh the name, the value and what stands around them.
"""

import re

from foldmem.redaction import names, values
from foldmem.redaction.names import AMBIGUOUS_NAME, NAME_SUFFIX, SECRET_NAME, VAGUE_NAME
from foldmem.redaction.randomness import share_of_surprises
from foldmem.redaction.rules import mark

_MIN_LENGTH = 6
_MIN_LENGTH_AFTER_AMBIGUOUS_NAME = 8
_MIN_GENERATED_LENGTH = 10
_MIN_GENERATED_KEY_LENGTH = 16
_MIN_SHARE_OF_SURPRISES = 0.1  # Well under what the standard level asks for.
_MAX_WORDS_IN_PASSPHRASE = 4
_NAME_CONTEXT = 20  # Characters before the match that may belong to the name, as CACHE does in CACHE_KEY.
_LINE_CONTEXT = 80

# What assigns a value to a name.
_ASSIGNS = r"""(?:
    (?: \\?["'\]*`] ){0,3} [ \t]{0,30}          # What closes the name: "name", ["name"], **name**
    (?: :\ ?str(?:ing)?\ ?=                     # name: str = value
      | := | :- | => | [:=](?![:=])
      | (?<=\ ) is[ ]                           # The password is value.
      | (?<="\ ) value=                         # <add key="name" value="value"/>
      | (?<=\ ) --(?:body|value) [ =]           # secret set NAME --body value
      | \) \. (?:type|fill) \(                  # get("#name").type("value")
      | (?:,|\r?\n) \s{0,30} "?value"?:         # {"name": "name", "value": "value"}
    )
    (?: \*\*(?=\ ) )? [ \t]{0,30}               # **Name:** value
    (?: [|>]-? \r?\n \ {1,30}                   # A YAML block.
      | b (?=["'])                              # A bytes literal.
      | (?:""|'') (?=["'])                      # Triple quotes.
    )?
  | > (?= [^<\n]{1,500} </ )                    # <name>value</name>
)"""

# What only suggests that the value belongs to the name.
_SUGGESTS = r"""(?:
    ["']? \ ?[:=]\ ? \[ \s{0,30} (?=["'])                                    # name = ["value"]
  | : \r?\n \ {1,30} (?:-\ )? (?= \S{1,500}+ (?<!:) \r? (?:\n|\Z) )          # The value is alone on the next line.
  | (?: (?<=[A-Z]) | (?<=\.password) ) ["'] ,\ ? (?=["'])                    # getenv("NAME", "value")
)"""

# What separates a flag from its value.
_AFTER_FLAG = r"""(?:
    ["']? , \s{0,30} (?=["'])                   # ["--token", "value"]
  | ["']? \r?\n \ {0,30} -[ ]                   # The next item of a YAML list.
  | [ ]
)"""

_SCHEME = r"(?i: bearer\  | token\  )?+"
_LONG_BASE64 = r"[\w+/.-]{500,}+ ={0,2}"
_VALUE = rf"""(?:
    (?P<quote> \\?["'`] ) {_SCHEME}
    (?P<quoted> {_LONG_BASE64} | (?: (?!(?P=quote)) (?:\\.|[^\n]) ){{1,500}}+ ) (?=(?P=quote))
  | {_SCHEME}
    (?P<bare> {_LONG_BASE64} | [^\s"'`\\()\[\]{{}}<>,;&]{{1,500}}+ )
    (?<![.:]) (?! [(\[{{] | <[^/] )             # Not a call, an index or a generic type.
  | (?P<last_word> [\w-]{{1,500}}+ ) (?= \.(?!\S) )   # A full stop ends the sentence after it.
)"""

_CANDIDATE = re.compile(
    rf"""(?x)
    (?= [-_] | (?i:[abceklmprst]) )             # For speed: every name starts with one of these.
    (?P<flag> --[a-z-]{{0,30}}? (?=token|secret|pass|api.?key) )?
    (?P<name> (?P<secret_name>{SECRET_NAME}) | {AMBIGUOUS_NAME} | (?P<vague_name>{VAGUE_NAME}) ) {NAME_SUFFIX}
    (?P<between> {_ASSIGNS} | (?(flag) {_AFTER_FLAG} | (?!) ) | (?P<suggested>{_SUGGESTS}) )
    {_VALUE}
    """
)

# ["[redacted:secret]", "another", "and another"]
_LIST_AFTER_SECRET = re.compile(
    r"""(?x)
    (?P<first> \[ \s{0,30} "\[redacted:\w+\]" )
    (?P<rest> (?: , \s{0,30} "[\w+/=.-]{12,500}" )++ )
    """
)

_GOOGLE_APP_PASSWORD = r"(?:[a-z]{4} ){3}[a-z]{4}"  # abcd efgh ijkl mnop
_LONG_RUN_OF_LETTERS = r"[A-Za-z]{20,}"
_CLASS_NAME = r"(?:[A-Z][a-z]+){2,}"  # SecretStr
_PASSWORD_NAME = r"(?i)pass(?:w|phrase)|[_.-]pass"
_END_OF_CONNECTION_FIELD = r"[;&?]$|user=\w+ $"  # What is before the name in "…;Password=" or "user=bob password=".


def redact_named_values(text: str) -> str:
    """Redact each value that its name shows to be a secret, and the random-looking items of a list that it starts."""
    pieces = []
    copied_to = 0
    candidate = _CANDIDATE.search(text)
    while candidate:
        group = _value_group(candidate)
        if _is_secret(candidate, candidate[group]):
            pieces.append(text[copied_to : candidate.start(group)])
            pieces.append(mark("secret"))
            copied_to = candidate.end()
            candidate = _CANDIDATE.search(text, candidate.end())
        else:
            # A value that is no secret may hold the name of one, so it is searched too.
            candidate = _CANDIDATE.search(text, candidate.end("name"))
    pieces.append(text[copied_to:])
    return _LIST_AFTER_SECRET.sub(_redact_rest_of_list, "".join(pieces))


def _value_group(candidate: re.Match[str]) -> str:
    """Return the name of the group that matched the value."""
    if candidate["quoted"]:
        return "quoted"
    if candidate["bare"]:
        return "bare"
    return "last_word"


def _redact_rest_of_list(match: re.Match[str]) -> str:
    def redact_item(item: re.Match[str]) -> str:
        if values.looks_random(item[0]):
            return f'"{mark("secret")}"'
        return item[0]

    return match["first"] + re.sub(r'"[^"]+"', redact_item, match["rest"])


def _is_secret(candidate: re.Match[str], value: str) -> bool:
    if len(value) < _MIN_LENGTH or values.is_placeholder(value):
        return False
    if candidate["flag"] and value.startswith("-"):  # That is the next flag.
        return False
    if candidate["vague_name"]:
        return " " not in value and values.looks_random(value)
    if names.is_harmless(_whole_name(candidate)):
        return False

    name_is_certain = bool(candidate["secret_name"] or candidate["flag"])
    is_string_literal = name_is_certain and bool(candidate["quoted"])
    is_long_enough = name_is_certain or len(value) >= _MIN_GENERATED_KEY_LENGTH
    if is_long_enough and not candidate[0].startswith("PASS:") and _may_be_generated(value):  # Not a test's name.
        return True
    if values.is_code(value) and not is_string_literal:
        return bool(candidate["secret_name"]) and "." not in value and _is_in_settings(candidate)
    if name_is_certain:
        return _is_secret_after_certain_name(candidate, value)
    return _is_secret_after_ambiguous_name(candidate, value)


def _may_be_generated(value: str) -> bool:
    """Return whether the value, or what would be its last attribute, is too odd to be trusted as a name."""
    end = value.rpartition(".")[2]
    if len(end) < _MIN_GENERATED_LENGTH or end.islower() or " " in value or (end.isupper() and "-" not in end):
        return False
    return share_of_surprises(end) >= _MIN_SHARE_OF_SURPRISES


def _is_secret_after_certain_name(candidate: re.Match[str], value: str) -> bool:
    if re.fullmatch(_GOOGLE_APP_PASSWORD, value):
        return True
    if values.has_letters_and_digits(value):
        return value.count(" ") < _MAX_WORDS_IN_PASSPHRASE

    may_be_prose = " is " in candidate["between"] or " " in value
    if may_be_prose or candidate["suggested"]:
        return False
    if candidate["quoted"] and candidate["quote"] != "`":
        return not _is_the_word_pass(candidate)
    return _is_in_settings(candidate)


def _is_secret_after_ambiguous_name(candidate: re.Match[str], value: str) -> bool:
    if re.fullmatch(_LONG_RUN_OF_LETTERS, value):
        return bool(candidate["quoted"]) or _is_in_settings(candidate)
    has_spaces = " " in value.replace("; ", "")  # Cookies are separated by "; ".
    return len(value) >= _MIN_LENGTH_AFTER_AMBIGUOUS_NAME and values.has_letters_and_digits(value) and not has_spaces


def _whole_name(candidate: re.Match[str]) -> str:
    """Return the matched name with the text just before it, since the pattern may match only the end of a name."""
    start = max(0, candidate.start() - _NAME_CONTEXT)
    return candidate.string[start : candidate.end("name")]


def _is_the_word_pass(candidate: re.Match[str]) -> bool:
    """Return whether the name is "pass" by itself, which may be a test's result, and not as in "db_pass"."""
    if candidate["secret_name"] not in ("pass", "Pass"):
        return False
    before = _whole_name(candidate)[: -len("pass")]
    return before != "" and not before.endswith(("_", ".", "-"))


def _is_in_settings(candidate: re.Match[str]) -> bool:
    """Return whether a bare word is a value here. In code it would be a variable."""
    text = candidate.string
    before = text[max(0, candidate.start() - _LINE_CONTEXT) : candidate.start()].rpartition("\n")[2]
    after = text[candidate.end() : candidate.end() + _LINE_CONTEXT].partition("\n")[0]
    between = candidate["between"]

    if between.rstrip().endswith(" value:"):  # An environment variable in Kubernetes.
        return True
    if between == ">":  # <password>word</password>
        return before.endswith("<") and after.startswith(f"</{candidate['secret_name']}>")
    if between == "=":  # --token=word, DB_PASSWORD=word, or a field of a connection string.
        is_flag_or_variable = candidate["flag"] or candidate["name"].isupper()
        if is_flag_or_variable or re.search(_END_OF_CONNECTION_FIELD, before):
            return True
    return _is_password_line(candidate, before, after)


def _is_password_line(candidate: re.Match[str], before: str, after: str) -> bool:
    """Return whether the whole line reads `password=word` or `- **db_password:** word`, but for any comment."""
    if not re.fullmatch(r"[ *-]*[\w.-]*", before) or not re.fullmatch(r"\s*(?:#.*)?", after):
        return False
    if not re.search(_PASSWORD_NAME, before[-1:] + candidate[0]):
        return False
    if candidate["between"] == "=":
        return True
    is_type_annotation = re.fullmatch(_CLASS_NAME, candidate["bare"] or "")
    return not is_type_annotation and re.match(r"\**:\** ", candidate["between"]) is not None
