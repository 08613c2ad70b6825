"""Reading the value that follows a secret's name, in code, settings, commands, markup, tables or prose."""

from typing import NamedTuple

from foldmem.redaction.assigned_values import Place, is_password_with_spaces, secret_length
from foldmem.redaction.name_meanings import Meaning
from foldmem.redaction.rules import Span, compiled

_QUOTE = r"""\\{0,7} ["'`]"""
_SPACE = r"[ \t]{0,100}+"
_LINE_NUMBER = r"(?: [\w/-]{0,200} \.[a-z]{1,10} [:-] )? \d{1,7} [→|:\t-]"  # With its file's name, as grep shows it.
_SIGNS = r"(?: [-+\#> \t] | [/*]/?\ ){0,100}+"  # Of a diff, a comment or a quotation.
_NEXT_LINE = rf"{_SPACE} \r?\n {_SPACE} (?:{_LINE_NUMBER})? {_SIGNS}"
_GAP = rf"(?: {_NEXT_LINE} | {_SPACE} )"

_END_OF_NAME = rf"(?: {_QUOTE} | [*\]] | \[\d{{0,4}}\] | </(?:b|strong|code)> ){{0,3}}"
_TYPE = r"(?: :\ ? [\w\[\]|&'<>?. ]{1,30}? | \ string ) (?=\ ?=\ )"  # api_key: str | None = …

_ASSIGNS = rf"""
    {_END_OF_NAME} (?:{_TYPE})? {_SPACE} (?: :[=-] | \?= | => | ={{1,3}} | :(?!:) | ： | <- )
    (?: \*\* (?=\ ) | </(?:b|strong)> )?
    (?: {_SPACE} [|>] [-+]? {_NEXT_LINE} | {_NEXT_LINE} (?={_QUOTE}) | {_SPACE} )"""

_IN_MARKUP = rf"""
      > {_GAP} (?: <!\[CDATA\[ | (?= [^\s<]{{1,5000}}+ {_GAP} </ ) )                    # <name>value</name>
    | {_QUOTE} [ ]{{1,30}} (?i:value|content) =                                         # <add key="name" value="…"/>
    | {_QUOTE} > (?= [^\s<]{{1,5000}}+ </ )                                             # <entry key="name">…</entry>
    | (?: [ ] [\w:]{{1,30}} = "[^"<>]{{0,200}}" ){{1,5}} > (?= [^\s<]{{1,5000}}+ </ )    # <name type="…">…</name>
    | </(?:key|name)> {_GAP} <(?:string|value)>                                         # A property list.
    | (?:{_QUOTE})? ,? {_GAP} (?:{_QUOTE})? (?:[vV]alue|default) (?:{_QUOTE})? \ ?[:=]\ ?    # name: …, value: …
    | [ ] --(?:body|value|secret-string) [ =]                                           # secret set NAME --body …
    | {_QUOTE} \) \. (?: type | fill | send_keys | sendKeys ) \( (?={_QUOTE})           # A browser test's field.
    | {_QUOTE} [ ] \{{ (?: [^{{}}]{{0,300}}? \s ) default {_SPACE} = [ ]                  # A variable in Terraform.
"""

_SUGGESTS = rf"""
      {_QUOTE} \]? , {_GAP} (?={_QUOTE})                    # getenv("NAME", "value"), ["--name", "value"]
    | \( (?={_QUOTE})                                       # setName("value")
    | {_END_OF_NAME} \)? \ (?: \|\| | \?\? | or ) \  (?={_QUOTE})    # env.NAME || "value"
    | {_END_OF_NAME} \ ?[:=]\ ? (?: [\w.:\[\]]{{1,30}} \( | \[ ) (?={_QUOTE})    # name = Secret("value")
    | : {_NEXT_LINE}                                        # The value is on the next line.
    | {_END_OF_NAME} (?: \ is :? | {_SPACE} [|│] | </td> \s{{0,30}} <td> ) {_SPACE}    # A sentence, or a table.
    | [ \t]{{1,100}}+                                       # --name value, ENV NAME value
"""

_SCHEME = r"(?i: (?: bearer | basic | token | api-?key | key | bot | ssws | oauth ) [ ] )?+"
_VALUE = rf"""
    (?P<quote> [bru@]? {_QUOTE} (?:""|'')? | [“‘] )?+ {_SCHEME}
    (?! [A-Za-z_]{{1,30}}+ = [^=\s"'] )                     # That is another name.
    (?P<value> [^\s"'`\\<”’。，]{{6,200}}+ )"""

_PHRASE = r"""["']? [ ]{0,40} [:=] [ ]? ["'] (?P<value> [^\s"']{1,40} (?: [ ] [^\s"']{1,40} ){1,5} ) ["']"""
_SCRIPT_WITHOUT_SPACES = r"[^\x00-\u1fff]"  # In Chinese, say, the sentence goes on right after a value.
_REST_OF_VALUE = r"[\w+/=.~%-]*"

_END_OF_FIELD = r"(?: ; | \w=[\w.-]+\ ) \Z"  # In a connection string, as "Server=db;" or "user=ana ".
_FIELD_REACH = 60

_MARKUP_WORDS = ('">', "</", "alue", "VALUE", "content", "default", " --", ").")
_MARKUP_REACH = 150


class _Candidate(NamedTuple):
    """A value, and what joins it to the name before it."""

    form: str  # The pattern that matched the joint.
    joint: str
    quote: str
    start: int
    value: str


def secret_after(text: str, name: str, name_end: int, meaning: Meaning) -> Span | None:
    """Return the span of the value that follows this name, if it is surely a secret."""
    if meaning == Meaning("password", is_certain=True):
        phrase = compiled(_PHRASE).match(text, name_end)
        if phrase and is_password_with_spaces(phrase["value"]):
            return phrase.start("value"), phrase.end("value"), meaning.kind

    candidate = _candidate_at(text, name_end)
    if not candidate:
        return None
    value_end = candidate.start + len(candidate.value)
    name_start = name_end - len(name)
    before = text[max(0, name_start - _FIELD_REACH) : name_start]
    is_field = name.startswith(("?", "&")) or compiled(_END_OF_FIELD).search(before) is not None
    if name == "PWD" and before.endswith(";"):  # ODBC's password, and not the shell's folder.
        meaning = meaning._replace(is_certain=True)
    place = _place(candidate, name, is_field)
    length = secret_length(candidate.value, meaning, place, following=text[value_end : value_end + 3])
    if not length:
        return None
    end = candidate.start + length
    rest = compiled(_REST_OF_VALUE).match(text, end)
    if rest and end == value_end:  # Only the start of a long value was read.
        end = rest.end()
    return candidate.start, end, meaning.kind


def _candidate_at(text: str, name_end: int) -> _Candidate | None:
    forms = [_ASSIGNS, _SUGGESTS]
    nearby = text[name_end : name_end + _MARKUP_REACH]
    if ">" in nearby[:3] or any(word in nearby for word in _MARKUP_WORDS):  # Otherwise it need not be compiled.
        forms.insert(0, _IN_MARKUP)
    for form in forms:
        joint = compiled(form).match(text, name_end)
        found = joint and compiled(_VALUE).match(text, joint.end())
        if not joint or not found:
            continue
        if form is _ASSIGNS and not found["quote"] and found["value"].endswith(("(", "[")):  # A string may follow.
            continue
        start = found.start("value")
        value = found["value"]
        if not value.isascii() and text[start - 1] not in "=\"'":
            value = compiled(_SCRIPT_WITHOUT_SPACES).split(value)[0]
        return _Candidate(form, joint[0], found["quote"] or "", start, value)
    return None


def _place(candidate: _Candidate, name: str, is_field: bool) -> Place:
    """Return where the value stands. `is_field` says that the name is part of a URL or a connection string."""
    is_flag = name.startswith("--") or (name.startswith("-") and name[1:].isalpha() and candidate.joint == " ")
    is_variable = name.isupper()
    is_quoted = bool(candidate.quote) and not candidate.quote.endswith("`")
    if candidate.form is _SUGGESTS:
        is_setter = name.rpartition(".")[2].startswith(("set", "with")) and candidate.joint == "("
        is_property = "." in name and "," in candidate.joint  # put("mail.password", "…")
        is_setting = name.lower().endswith("password") and candidate.joint == " "  # storePassword '…'
        if is_quoted and (is_flag or is_variable or is_setter or is_property or is_setting):
            return "string"
        is_argument = is_flag or (is_variable and "_" in name) or name == "requirepass"
        return "argument" if is_argument and candidate.joint == " " else "prose"
    if is_quoted:
        return "string"
    if candidate.form is _IN_MARKUP or (candidate.joint == "=" and (is_flag or is_variable or is_field)):
        return "setting"
    return "code"
