"""The files of a folder that may be indexed: not ignored by git, not secret, not links."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from foldmem.core.errors import BadInput
from foldmem.machine.repository import project_at

_NEVER_NAMES = """
    .git .hg/ .svn/ node_modules/ __pycache__/ .venv/ .foldmem/ *.lock *-lock.json *-lock.yaml *.min.js *.min.css *.map
    .env* *.env !.env.example !.env.sample !.env.template .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .dockercfg
    .git-credentials .ssh/ .aws/ .gnupg/ .kube/ kubeconfig id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12
    *.pfx *.jks *.keystore *.ppk *.kdbx *.gpg *.tfstate *.tfstate.* *.tfvars .credentials* .secrets secrets/
    credentials !credentials/
"""
_NEVER = GitIgnoreSpec.from_lines(_NEVER_NAMES.split())
_SECRET_DATA = r"(?:secret|credential|service.?account|token|password)s?(?:[._-].*)?\.(?:json|ya?ml|toml|ini|cfg|txt)$"

Rules = list[tuple[Path, GitIgnoreSpec]]  # Each applies below its folder. The deepest comes last, and wins.


def files_under(top: Path, start: Path) -> Iterator[Path]:
    """`top` is the work tree, whose ignore files above `start` count too."""
    project = project_at(str(top))
    git = Path(project.git_folder or top / ".git")
    rules = rules_in(top, top / project.ignore_file()) + rules_in(top, git / "info" / "exclude")
    for path in reversed([each for each in (start, *start.parents) if each.is_relative_to(top)]):
        rules += rules_in(path.parent, path.parent / ".gitignore") if path != top else []
        if not _is_wanted(path, "/" * path.is_dir(), rules if path != top else []):
            raise BadInput(f"{path} matches git's ignore rules or may hold secrets, so it is not indexed.")
    yield from _walk(start, rules) if start.is_dir() else [start]


def _walk(folder: Path, inherited: Rules) -> Iterator[Path]:
    rules = inherited + rules_in(folder, folder / ".gitignore")
    for path in sorted(folder.iterdir()) if os.access(folder, os.R_OK | os.X_OK) else ():
        if path.is_symlink() or not path.name.isprintable():
            continue
        if path.is_dir() and _is_wanted(path, "/", rules) and not (path / "pyvenv.cfg").exists():
            yield from _walk(path, rules)
        elif path.is_file() and _is_wanted(path, "", rules):
            yield path


def _is_wanted(path: Path, ending: str, rules: Rules) -> bool:
    name = path.name.lower() + ending
    if _NEVER.match_file(name) or re.search(_SECRET_DATA, name):
        return False
    verdicts = (spec.check_file(path.relative_to(base).as_posix() + ending).include for base, spec in reversed(rules))
    return not next((ignored for ignored in verdicts if ignored is not None), False)


def rules_in(base: Path, file: Path) -> Rules:
    if not file.is_file():
        return []
    spec = GitIgnoreSpec([])
    for line in file.read_text("utf-8-sig", errors="replace").splitlines():
        try:
            spec += GitIgnoreSpec.from_lines([line])
        except ValueError:
            continue  # As git does, with a malformed pattern.
    return [(base, spec)]
