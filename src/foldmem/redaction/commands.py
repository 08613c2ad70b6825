"""Rules for secrets in shell commands and SQL, where the place alone says that a word is one.

A rule is of the standard level if nothing else is ever written in its place. The patterns are verbose.
"""

import re

from foldmem.redaction.connections import USER
from foldmem.redaction.names import KIND_OF_TOKEN, SECRET_NAME
from foldmem.redaction.rules import Rule
from foldmem.redaction.values import IS_NOT_PROSE, SECRET_WORD, has_letters_and_digits, is_code, is_real_password

_MAX_COMMAND_BYTES = 400  # How far before an option its program is looked for. The bound keeps the search linear.
_MIN_FLAG_VALUE = 8

# A semicolon with no space after it may be inside a password, and a command goes on after a backslash.
_END_OF_COMMAND = rb"(?x) \| | && | ;\s | (?<!\\) (?<!\\\r) \n"
_QUOTE = r"""["']?"""
_VALUE = _QUOTE + SECRET_WORD
_LOGIN = rf"{_QUOTE} {USER} : {SECRET_WORD}"  # bob:SECRET
_SQL_STRING = r"""' (?P<secret> [^\s'"] [^\s']{3,199} ) '"""

# "mysql" is also a folder, a library and a container, and so stands near the -p options of find, cc and docker.
_NOT_ANOTHER_P_OPTION = r"(?! (?:ort|rint[f0]?|ath|erm|rune|thread|edantic|ipe) \b | [\d.]+:\d )"
_SETS_VARIABLE = r"(?: ENV | setx | setenv | set\ -[gUx]{1,3} | config(?:ure)?\ set )"


def _password(pattern: str, *, trigger: str = "") -> Rule:
    return Rule("password", pattern, trigger=trigger, check=is_real_password)


def _option(program: str, option: str, *, trigger: str = "") -> Rule:
    """Return a rule for an option that holds a password when it is given to this program."""
    program_pattern = rf"(?x) (?:{program}) [ ]".encode()

    def check(match: re.Match[bytes]) -> bool:
        return re.search(program_pattern, _command_before(match)) is not None and is_real_password(match)

    return Rule("password", rf"[ ]{option}", trigger=trigger, check=check)


def _command_before(option: re.Match[bytes]) -> bytes:
    """Return the command that an option belongs to, up to and including the space before the option."""
    end = option.start() + 1
    before = option.string[max(0, end - _MAX_COMMAND_BYTES) : end]
    return re.split(_END_OF_COMMAND, before)[-1]


def _flag(name: str, *, trigger: str) -> Rule:
    """Return a rule for a flag that holds a secret whatever the program is."""
    return Rule("secret", rf"--{name} [ ] {_QUOTE} (?!-) {SECRET_WORD}", trigger=trigger, check=_is_flag_value)


def _is_flag_value(match: re.Match[bytes]) -> bool:
    """Tell a value from the next word of a sentence, as in "the --token option", and from code."""
    value = match["secret"].decode(errors="replace")
    if len(value) < _MIN_FLAG_VALUE or not value.isascii():
        return False
    return has_letters_and_digits(value) and not is_code(value) and is_real_password(match)


STANDARD = (
    _option("curl", rf"-(?:u|-user|-proxy-user) [ =]? {_LOGIN}", trigger="curl "),  # curl -u bob:SECRET
    _option(r"mysql\w{0,10}", rf"-p {_NOT_ANOTHER_P_OPTION} {_VALUE}", trigger="mysql"),  # mysqldump -pSECRET
    _option(r"(?:docker|podman|az|oc)\ login", rf"-p\ {_VALUE}", trigger=" login "),  # docker login -p SECRET
    _option("redis-cli", rf"-a\ {_VALUE}", trigger="redis-cli "),  # redis-cli -a SECRET
    _password(rf"sshpass\ -p\ ? {_VALUE}", trigger="sshpass "),  # sshpass -p SECRET
    _password(rf"-pass(?:in|out)?\ pass: {SECRET_WORD}", trigger=" pass:"),  # openssl enc -pass pass:SECRET
    _password(rf"IDENTIFIED\ BY\ {_SQL_STRING}", trigger="identified by '"),
    _password(rf"(?: PASSWORD | with\ password )\ {_SQL_STRING}", trigger="password '"),
    _flag(rf"(?:{KIND_OF_TOKEN}-)? token", trigger="-token "),  # --token SECRET, --access-token SECRET
    _flag("password", trigger="--password "),
    _flag("api-key", trigger="--api-key "),
)

STRICT = (
    _option("curl", rf"-(?:b|-cookie)\ {_QUOTE} \w{{1,100}} = {IS_NOT_PROSE} {SECRET_WORD}"),  # curl -b sid=SECRET
    _option("https?", rf"-(?:a|-auth)\ {_LOGIN}"),  # http -a bob:SECRET
    _option("mongo(?:sh|dump|restore)?", rf"-p\ {_VALUE}"),  # mongosh -p SECRET, but also a container's ports.
    _password(rf"identified\ by\ {_SQL_STRING}"),  # In lower case, this is also plain English.
    _password(rf"""ConvertTo-SecureString\ (?:-String\ )? ["'] {SECRET_WORD}"""),
    _password(rf"""requirepass\ "? {IS_NOT_PROSE} {SECRET_WORD}"""),  # In redis.conf.
    _password(rf"{_SETS_VARIABLE}\ \S{{0,200}}? {SECRET_NAME}\ {_VALUE}"),  # ENV DB_PASSWORD SECRET
)
