"""Read and write the YAML and JSON files of an agent repo, and report each mistake in them by file and line."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from foldmem.core.errors import BadInput
from foldmem.core.limits import MB
from foldmem.core.text import one_line

MAX_BYTES = 16 * MB
ModelT = TypeVar("ModelT", bound=BaseModel)
Position = Sequence[str | int]  # The keys and indexes that lead to a value.

_NEVER_WRAP = 1 << 30  # A width that no line reaches.
_PLAINER_MESSAGES = {
    "extra_forbidden": "there is no such field",
    "model_type": "give fields with their values",
    "missing": "it is missing",
}


class Problem(NamedTuple):
    """Something that is wrong at a line of a file."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{one_line(self.file, 1_000)}:{self.line}: {self.message}"


class InvalidFile(BadInput):
    """One or more problems in a repo's files. The message gives the first."""

    def __init__(self, *problems: Problem) -> None:
        message = str(problems[0])
        if len(problems) > 1:
            message += f" There are {len(problems)} faults in all."
        super().__init__(message)
        self.problems = problems


class Document(NamedTuple):
    """The text of a file, and the name by which messages call it."""

    name: str
    text: str

    @classmethod
    def at(cls, path: Path, name: str) -> "Document":
        """Read the file at `path`. Raises InvalidFile if it is missing, too large or not UTF-8."""
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise InvalidFile(Problem(name, 1, f"it is missing, or is not a file of at most {MAX_BYTES // MB} MB."))
        try:
            return cls(name, path.read_text("utf-8-sig"))
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InvalidFile(Problem(name, line, "it is not UTF-8. Save it as UTF-8.")) from None

    def parse(self) -> Any:
        """Return the value in the text, read as JSON if the name says so, and otherwise as YAML."""
        try:
            if ".json" in self.name.lower():
                return json.loads(self.text)
            return yaml.load(self.text, _Loader)
        except json.JSONDecodeError as error:
            problem = Problem(self.name, error.lineno, f"it is not JSON: {error.msg}.")
        except yaml.reader.ReaderError as error:
            line = line_at(self.text, error.position)
            problem = Problem(self.name, line, "it holds a control character. Delete that.")
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = self._unparsable(line, error.problem)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            problem = self._unparsable(1, error)
        raise InvalidFile(problem)

    def read(self, model: type[ModelT]) -> ModelT:
        """Parse the text into the model. Raises InvalidFile, with a problem for each field that does not fit."""
        try:
            return model.model_validate(self.parse())
        except ValidationError as error:
            problems = [self.problem(position, message) for position, message in _field_errors(error)]
            raise InvalidFile(*problems) from None

    def problem(self, position: Position, message: str) -> Problem:
        """Return a problem at the line of the value at `position` or, if that is absent, of its nearest parent."""
        try:
            node = yaml.compose(self.text.replace("\t", " "))  # JSON is YAML too, but for its tabs.
        except yaml.YAMLError:
            return Problem(self.name, 1, message)

        line = 1
        for step in position:
            child = _child(node, step)
            if child is None:
                break
            key, node = child
            line = key.start_mark.line + 1
        return Problem(self.name, line, message)

    def _unparsable(self, line: int, cause: object) -> Problem:
        return Problem(self.name, line, f"it cannot be parsed: {one_line(str(cause), 200)}.")


def line_at(text: str, offset: int) -> int:
    """Return the number, from 1, of the line that holds the character at this offset."""
    return text.count("\n", 0, offset) + 1


def explain(error: ValidationError) -> str:
    """Return a plain sentence for each field that pydantic refused."""
    return " ".join(message for _, message in _field_errors(error))


def as_yaml(value: object) -> str:
    """Return the value as YAML for people to edit: keys in their own order, and long texts as blocks."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_NEVER_WRAP)


def as_json(value: object) -> str:
    """Return the value as an indented JSON file."""
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def with_front_matter(fields: Mapping[str, object], body: str) -> str:
    """Return a Markdown file that has these fields as its front matter."""
    lines = [_front_matter_field(key, value) for key, value in fields.items()]
    return f"---\n{''.join(lines)}---\n\n{body.strip()}\n"


def _front_matter_field(key: str, value: object) -> str:
    plain = as_yaml({key: value})
    if "---" not in plain:
        return plain
    # Some hosts take any three hyphens for the end of the front matter. In double quotes, one can be escaped.
    quoted = yaml.dump(yaml.safe_load(plain), default_style='"', width=_NEVER_WRAP)
    return quoted.replace("---", r"-\x2d-")


def _field_errors(error: ValidationError) -> list[tuple[Position, str]]:
    errors: list[tuple[Position, str]] = []
    for detail in error.errors():
        message = _PLAINER_MESSAGES.get(detail["type"], detail["msg"].removeprefix("Value error, "))
        if "[a-z0-9]+" in message:  # pydantic quotes the pattern that an id must match.
            message = "use lower-case letters, digits and hyphens"
        field = one_line(".".join(map(str, detail["loc"])), 200) or "the whole"
        errors.append((detail["loc"], f"{field}: {message}."))
    return errors


def _child(node: yaml.Node | None, step: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    """Return the key and value that a node has under a name or index. A list's item is its own key."""
    if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
        item = node.value[step]
        return item, item
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if str(key.value).lower() == str(step).lower():
                return key, value
    return None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a key that is given twice. YAML would keep the last, and silently drop the other."""
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.append(key.value)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Write several lines as a block, and unprintable characters in double quotes, where they can be escaped."""
        style = None
        if not text.replace("\n", "").isprintable():
            style = '"'
        elif "\n" in text:
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
