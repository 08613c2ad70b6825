"""Listing the files that may be indexed: those that git does not ignore, and that are neither secrets nor links."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from foldmem.core.errors import BadInput
from foldmem.machine.repository import project_at

# Tools' folders, generated files and files of secrets. They are left out whatever the ignore files say.
_EXCLUDED_NAMES = """
    .git .hg/ .svn/ node_modules/ __pycache__/ .venv/ .foldmem/ *.lock *-lock.json *-lock.yaml *.min.js *.min.css *.map
    .env* *.env !.env.example !.env.sample !.env.template .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .dockercfg
    .git-credentials .ssh/ .aws/ .gnupg/ .kube/ kubeconfig id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12
    *.pfx *.jks *.keystore *.ppk *.kdbx *.gpg *.tfstate *.tfstate.* *.tfvars .credentials* .secrets secrets/
    credentials !credentials/
"""
_EXCLUDED = GitIgnoreSpec.from_lines(_EXCLUDED_NAMES.split())
_SECRET_DATA = r"(?:secret|credential|service.?account|token|password)s?(?:[._-].*)?\.(?:json|ya?ml|toml|ini|cfg|txt)$"

# Ignore patterns, each set with the folder below which it applies. The deepest comes last, and wins.
Rules = list[tuple[Path, GitIgnoreSpec]]


def files_under(top: Path, start: Path) -> Iterator[Path]:
    """Yield the files to index at or under `start`, in order of name. Raises BadInput if `start` itself is ignored.

    `top` is the root of the work tree. The ignore files between it and `start` count too.
    """
    project = project_at(str(top))
    git_folder = Path(project.git_folder or top / ".git")
    rules = rules_in(top, top / project.ignore_file()) + rules_in(top, git_folder / "info" / "exclude")
    for path in [*reversed(start.parents), start]:
        if path == top:
            _refuse_if_excluded(path, [])
        elif path.is_relative_to(top):
            rules += rules_in(path.parent, path.parent / ".gitignore")
            _refuse_if_excluded(path, rules)
    if start.is_dir():
        yield from _walk(start, rules)
    else:
        yield start


def rules_in(base: Path, file: Path) -> Rules:
    """Return the rules of an ignore file, to apply below the folder `base`. A missing file has none."""
    if not file.is_file():
        return []
    spec = GitIgnoreSpec([])
    for line in file.read_text("utf-8-sig", errors="replace").splitlines():
        try:
            spec += GitIgnoreSpec.from_lines([line])
        except ValueError:
            continue  # Git skips a malformed pattern too.
    return [(base, spec)]


def _refuse_if_excluded(path: Path, rules: Rules) -> None:
    if _is_excluded(path, rules, is_folder=path.is_dir()):
        raise BadInput(f"{path} matches git's ignore rules or may hold secrets, so it is not indexed.")


def _walk(folder: Path, inherited: Rules) -> Iterator[Path]:
    if not os.access(folder, os.R_OK | os.X_OK):
        return
    rules = inherited + rules_in(folder, folder / ".gitignore")
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or not path.name.isprintable():
            continue
        if path.is_dir():
            if not _is_excluded(path, rules, is_folder=True) and not _is_virtual_environment(path):
                yield from _walk(path, rules)
        elif path.is_file() and not _is_excluded(path, rules, is_folder=False):
            yield path


def _is_virtual_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists()


def _is_excluded(path: Path, rules: Rules, *, is_folder: bool) -> bool:
    ending = "/" if is_folder else ""  # Some patterns match only folders.
    name = path.name.lower() + ending
    if _EXCLUDED.match_file(name) or re.search(_SECRET_DATA, name):
        return True
    for base, spec in reversed(rules):
        is_ignored = spec.check_file(path.relative_to(base).as_posix() + ending).include
        if is_ignored is not None:
            return is_ignored
    return False
