"""Find a workspace's main instructions, such as AGENTS.md and CLAUDE.md, and join them into one text."""

import posixpath
import re

from foldmem.builder.infer.fields import text_of
from foldmem.builder.render import Files
from foldmem.formats import front_matter

# Where a workspace keeps its instructions. The first of these that matches any file is used.
_HOST_INSTRUCTIONS = r"""(?ix)
    (?:agents|claude|gemini)\.md | \.claude/claude\.md | \.codex/agents\.md | \.gemini/gemini\.md"""
_OTHER_PROMPTS = r"""(?ix)
    (?:prompts?/)? (?: system | (?:system.)?prompt | instructions | persona | soul | agent | skill ) \.(?:md|txt)
    | \.cursorrules | \.windsurfrules | \.github/copilot-instructions\.md"""
_ANY_PAGE = r"(?ix) (?! readme | licen[cs]e | change | contributing | memory\. ) [^/]+\.md"

_IMPORT_OF_INSTRUCTIONS = r"(?imx) ^[ \t]* @ (?:\.\.?/)? (?:agents|claude|gemini)\.md [ \t]*$"  # @AGENTS.md
_IMPORTED_PATH = r"(?x) (?<=@) (?<!\S@) \S*\w"  # The path in "Read @docs/rules.md."
_PARAGRAPH = r"(?msx) (?: ^```.*?^``` | [^\n] | \n(?![ \t]*\n) )+"  # A code block's blank lines do not end one.


def take_instructions(files: Files, context_files: object) -> str:
    """Return the workspace's instructions, and remove from `files` the hosts' pages that held them.

    `context_files` is the name, or the list of names, that a plugin's manifest gives for such pages.
    """
    named = context_files if isinstance(context_files, list) else [context_files]
    host_pages = [name for name in files if re.fullmatch(_HOST_INSTRUCTIONS, name) or name in named]
    host_pages.sort(key=lambda name: name.count("/"))

    texts = []
    for name in host_pages or _other_prompts(files):
        _, text = front_matter.read(text_of(name, files[name]))
        if host_pages:  # Other prompts stay where they are too, since other tools read them.
            del files[name]
        text = re.sub(_IMPORT_OF_INSTRUCTIONS, "", text).strip()
        texts.append(_rebase_imports(text, posixpath.dirname(name), files))
    return _join_without_repeats(texts)


def _other_prompts(files: Files) -> list[str]:
    """Return the files that are named as prompts or, failing that, the only Markdown page if there is just one."""
    prompts = [name for name in files if re.fullmatch(_OTHER_PROMPTS, name)]
    pages = [name for name in files if re.fullmatch(_ANY_PAGE, name)]
    if not prompts and len(pages) == 1:
        return pages
    return prompts


def _rebase_imports(text: str, folder: str, files: Files) -> str:
    """Rewrite each `@path`, which starts from the folder of the file that holds it, to start from the root."""
    if not folder:
        return text

    def rebase(imported: re.Match[str]) -> str:
        path = posixpath.normpath(posixpath.join(folder, imported[0]))
        return f"./{path}" if path in files else imported[0]

    return re.sub(_IMPORTED_PATH, rebase, text)


def _join_without_repeats(texts: list[str]) -> str:
    """Join the texts, leaving out each paragraph that an earlier one has: hosts' files often repeat each other."""
    kept = []
    seen: set[str] = set()
    for text in texts:
        paragraphs = [part.strip("\n") for part in re.findall(_PARAGRAPH, text) if part.strip()]
        if seen:
            kept += [paragraph for paragraph in paragraphs if paragraph.strip() not in seen]
        elif paragraphs:
            kept.append(text)  # The first text keeps its own spacing.
        seen.update(map(str.strip, paragraphs))
    return "\n\n".join(kept)
