"""Find the paths of people's home folders in text. They give away a user's name, and work on no other machine."""

import re

# Every pattern here is verbose. A separator may be escaped, as in JSON or a URL.
_SLASH = r"(?: \\{0,4}/ | (?i: %2F | \\u002F ) )"
_SEPARATOR = rf"(?: {_SLASH} | (?i: %5C | \\u005C ) | \\{{1,8}} )"
_SPACE = r"(?: \\?[ ] | %20 )"

# ana, ana.b, O'Lima, bob@corp.example
_ONE_WORD_NAME = r"(?:[OD]')? \w (?:[\w.~-]{0,60}\w)? (?: @[\w.-]{1,60} (?=/) )?"
# Ana Lima. It must be seen to end, at the next separator or with the text, or a sentence would be taken for a name.
_FULL_NAME = rf"""
    [^\W_a-z][\w.'-]{{0,60}} (?: {_SPACE} [A-Z][\w.'-]{{0,60}} ){{1,2}}
    (?= {_SEPARATOR} | ["`\r\n] | \Z )"""
# ana lima. Without capitals, only a separator shows where it ends.
_LOWER_CASE_FULL_NAME = rf"\w[\w.'-]{{0,60}} (?: {_SPACE} [\w.'-]{{1,60}} ){{1,2}} (?={_SEPARATOR})"
_USER = rf"(?: {_FULL_NAME} | {_ONE_WORD_NAME} )"

_START_OF_PATH = r"""(?:
      (?<![A-Za-z0-9_.~}\]-])                       # Not inside a longer path, unless it is after:
    | (?<=\\[nt]) | (?<=%[0-9A-F]{2})               # an escape,
    | (?<=\ -[A-Za-z])                              # an option, as in -v/home/ana,
    | (?<=:-)                                       # a shell's default, as in ${DIR:-/home/ana},
    | (?<=://file) | (?<=file://localhost)          # the start of a URL,
    | (?<=\[\dm) | (?<=[\[;]\d\dm)                  # or a colour code.
)"""

# GET /home/feed, href="/home/feed", from "@/home/Page", /home/index.html
_NOT_A_WEB_ROUTE = r"""
    (?<!GET\ ) (?<!PUT\ ) (?<!POST\ ) (?<!PATCH\ ) (?<!DELETE\ )
    (?<!href=["']) (?<!route\(["']) (?<!from\ ["']@)
    (?! /home/\w+\.(?:html|php|[jt]sx?|vue)\b )"""

_WINDOWS_HOME = rf"""
    (?: [A-Za-z] (?: : | %3[Aa] )                                           # C:
      | (?: /mnt | /cygdrive | /host_mnt | /run/desktop/mnt/host )? /[a-z]  # /mnt/c
      | (?: \\{{2,4}} [\w.-]{{1,60}} )? (?= \\{{1,8}}Users\\ )              # \\server, or no drive
    )
    {_SEPARATOR} (?i: Users | Documents\ and\ Settings ) {_SEPARATOR}
    (?! (?i:Public|Default) \b )
    (?: {_LOWER_CASE_FULL_NAME} | {_USER} )"""

# What may stand before /home or /Users.
_MOUNT_POINT = r"""(?:
      /var | /usr | /export | /data | /local | /nfs | /host_mnt
    | /System/Volumes/Data | /Volumes/Macintosh\\?\ HD
    | / (?: mnt | Volumes | nfs | /wsl[$.\w]* ) / [\w.-]+
)"""
_UNIX_HOME = rf"""
    (?: \\{{2,4}} wsl[$.\w]* \\+ [\w.-]+ \\+ home \\+         # \\wsl$\Ubuntu\home\ana
      | {_MOUNT_POINT}? {_SLASH} (?:home\d?|Users) {_SLASH}
    )
    (?! (?:linuxbrew|node|runner|Shared) (?![\w.-]) )         # These are the same on every machine.
    {_USER}"""

_ROOTS_HOME = r"/root (?=/\S)"

# Claude Code names a project's folder after its path: -Users-ana-shop
_HOME_IN_FOLDER_NAME = r"""(?<![^\s"'`/\\]) (?:[A-Z]-)? -(?:home|Users)- \w+ (?=-)"""

HOME_PATH = re.compile(
    rf"""(?x)
    (?= [\\/%-] | [A-Za-z][:%-] )                   # For speed: every form starts like this.
    {_START_OF_PATH} {_NOT_A_WEB_ROUTE}
    (?: {_WINDOWS_HOME} | {_UNIX_HOME} | {_ROOTS_HOME} | {_HOME_IN_FOLDER_NAME} )
    """
)
