"""Rules for secrets in shell commands and SQL, where the place alone says that a word is one.

A rule is of the standard level if nothing else is ever written in its place. The patterns are verbose.
"""

from functools import partial

from foldmem.redaction.connections import USER
from foldmem.redaction.rules import Rule, Span, compiled, pattern_rule
from foldmem.redaction.values import IS_NOT_PROSE, SECRET_WORD, is_real_password

_MAX_COMMAND = 400  # How far before an option its program is looked for. The bound keeps the search linear.

# A semicolon with no space after it may be inside a password, and a command goes on after a backslash.
_END_OF_COMMAND = r"\| | && | ;\s | \n (?<!\\\n) (?<!\\[\r ]\n)"
_START_OF_OPTION = r"- (?<=\ -) (?= (?: [abpPuw] | -(?:auth|cookie|proxy-user|user) ) [ =]? [^\s-]\S{3} )"
_QUOTE = r"""(?:\\?["'])?"""
_VALUE = _QUOTE + SECRET_WORD
_LOGIN = rf"{_QUOTE} {USER} : {SECRET_WORD}"  # bob:SECRET
_COOKIE = rf"{_QUOTE} \w{{1,100}} = {IS_NOT_PROSE}"
_SQL_STRING = r"""' (?P<secret> [^\s'"] [^\s']{3,199} ) '"""

# "mysql" is also a folder, a library and a container, and so stands near the -p options of find, cc and docker.
_NOT_ANOTHER_P_OPTION = r"(?! (?:ort|rint[f0]?|ath|erm|rune|thread|edantic|ipe) \b | [\d.]+:\d )"
_SETS_VARIABLE = r"(?: ENV | setx | setenv | set\ -[gUx]{1,3} | config(?:ure)?\ set )"

_Option = tuple[tuple[str, ...], str]  # Some programs, and the pattern of an option that gives them a password.

_MYSQL = ("mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlsh", "mysqlshow", "mysqlpump")
_MONGO = ("mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport")
_LOGINS = ("docker login", "podman login", "az login", "oc login", "cf login", "registry login")

_STANDARD_OPTIONS: tuple[_Option, ...] = (
    (("curl",), rf"-(?:u|-user|-proxy-user) [ =]? {_LOGIN}"),  # curl -u bob:SECRET
    (("curl",), rf"-b\ {_COOKIE} (?=\S{{16}}) {SECRET_WORD}"),  # curl -b sid=SECRET
    ((*_MYSQL, "mariadb", "mariadb-dump"), rf"-p {_NOT_ANOTHER_P_OPTION} {_VALUE}"),  # mysqldump -pSECRET
    ((*_LOGINS, *_MONGO), rf"-p\ (?![\d.]+:\d) {_VALUE}"),  # docker login -p SECRET, but not a port.
    (("sshpass",), rf"(?<=sshpass\ ) -p\ ? {_VALUE}"),
    (("sqlcmd",), rf"-P\ ? {_VALUE}"),
    (("ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami"), rf"-w\ {_VALUE}"),
    (("redis-cli",), rf"-a\ {_VALUE}"),
)
_STRICT_OPTIONS: tuple[_Option, ...] = (
    (("curl",), rf"-(?:b|-cookie)\ {_COOKIE} {SECRET_WORD}"),
    (("http", "https"), rf"-(?:a|-auth)\ {_LOGIN}"),  # http -a bob:SECRET
)


def _find_options(options: tuple[_Option, ...], text: str, _lowered: str) -> list[Span]:
    spans = []
    for start in compiled(_START_OF_OPTION).finditer(text):
        position = start.start()
        before = text[max(0, position - _MAX_COMMAND) : position]
        command = compiled(_END_OF_COMMAND).split(before)[-1]
        for programs, pattern in options:
            if any(f"{program} " in command for program in programs):
                match = compiled(pattern).match(text, position)
                if match and is_real_password(match):
                    spans.append((match.start("secret"), match.end("secret"), "password"))
    return spans


def _password(pattern: str, *triggers: str) -> Rule:
    return pattern_rule("password", pattern, *triggers, check=is_real_password)


STANDARD = (
    Rule(("-",), partial(_find_options, _STANDARD_OPTIONS)),
    _password(rf"-pass(?:in|out)?\ pass: {SECRET_WORD}", "pass", "-pass", " pass:"),  # openssl enc -pass pass:SECRET
    _password(rf"htpasswd\ -\w*b\w*\ \S{{1,200}}\ \S{{1,100}}\ {_VALUE}", "pass", "htpasswd -"),
    _password(rf"IDENTIFIED\ (?:WITH\ \w+\ )? BY\ {_SQL_STRING}", "'", "identified "),
    _password(rf"(?: PASSWORD | with\ password )\ {_SQL_STRING}", "pass", "password '"),
)

STRICT = (
    Rule(("-",), partial(_find_options, _STRICT_OPTIONS)),
    _password(rf"identified\ by\ {_SQL_STRING}"),  # In lower case, this is also plain English.
    _password(rf"""ConvertTo-SecureString\ (?:-String\ )? ["'] {SECRET_WORD}"""),
    _password(rf"""requirepass\ "? {IS_NOT_PROSE} {SECRET_WORD}"""),  # In redis.conf.
)


def setting_of(name: str) -> Rule:
    """Return the strict level's rule for a command that sets a variable whose name matches, as ENV NAME SECRET does."""
    return _password(rf"{_SETS_VARIABLE}\ \S{{0,200}}? {name}\ {_VALUE}")
