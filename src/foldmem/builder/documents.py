"""Reading and writing YAML, JSON and front matter, so that each fault has its file and line."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from foldmem.core.errors import BadInput
from foldmem.core.limits import MB
from foldmem.core.text import one_line

MOST_BYTES = 16 * MB
M = TypeVar("M", bound=BaseModel)
Position = Sequence[str | int]  # The keys and indexes that lead to a value.


class Problem(NamedTuple):
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{one_line(self.file, 1_000)}:{self.line}: {self.message}"


class Faulty(BadInput):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(f"{problems[0]}{f' There are {len(problems)} faults in all.' * (len(problems) > 1)}")
        self.problems = problems


class Document(NamedTuple):
    name: str
    text: str

    @classmethod
    def at(cls, path: Path, name: str) -> "Document":
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise Faulty(Problem(name, 1, f"it is missing, or is not a file of at most {MOST_BYTES // MB} MB."))
        try:
            return cls(name, path.read_text("utf-8-sig"))
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise Faulty(Problem(name, line, "it is not UTF-8. Save it as UTF-8.")) from None

    def value(self) -> Any:
        try:
            return json.loads(self.text) if ".json" in self.name.lower() else yaml.load(self.text, _Loader)
        except json.JSONDecodeError as error:
            raise Faulty(Problem(self.name, error.lineno, f"it is not JSON: {error.msg}.")) from None
        except yaml.reader.ReaderError as error:
            line = self.text.count("\n", 0, error.position) + 1
            raise Faulty(Problem(self.name, line, "it holds a control character. Delete that.")) from None
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            cause = one_line(str(getattr(error, "problem", error)), 200)
            raise Faulty(Problem(self.name, line, f"it cannot be parsed: {cause}.")) from None

    def read(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.value())
        except ValidationError as error:
            raise Faulty(*(self.problem(place, message) for place, message in complaints(error))) from None

    def problem(self, place: Position, message: str) -> Problem:
        """At the line of that value, or of the nearest that would hold it."""
        line = 0
        with suppress(yaml.YAMLError):
            node = yaml.compose(self.text.replace("\t", " "))
            for step in place:
                if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                    key = node = node.value[step]
                elif isinstance(node, yaml.MappingNode):
                    named = (pair for pair in node.value if str(pair[0].value).lower() == str(step).lower())
                    key, node = next(named, (None, None))
                else:
                    break
                line = key.start_mark.line if key else line
        return Problem(self.name, line + 1, message)


def complaints(error: ValidationError) -> Iterable[tuple[Position, str]]:
    for each in error.errors():
        message = {
            "extra_forbidden": "there is no such field",
            "model_type": "give fields with their values",
            "missing": "it is missing",
        }.get(each["type"], each["msg"].removeprefix("Value error, "))
        if "[a-z0-9]+" in message:
            message = "use lower-case letters, digits and hyphens"
        yield each["loc"], f"{one_line('.'.join(map(str, each['loc'])), 200) or 'the whole'}: {message}."


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML would keep the last of two equal keys, and drop the other without a word."""
        keys = [key.value for key, _ in node.value]
        for key in (key for index, (key, _) in enumerate(node.value) if key.value in keys[:index]):
            raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = '"' if not text.replace("\n", "").isprintable() else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def with_front_matter(fields: Mapping[str, object], body: str) -> str:
    # Some hosts take any three hyphens for the end of it.
    lines = [as_yaml({key: value}) for key, value in fields.items()]
    quoted = (yaml.dump(yaml.safe_load(line), default_style='"', width=1 << 30) for line in lines)
    safe = (two.replace("---", r"-\x2d-") if "---" in one else one for one, two in zip(lines, quoted, strict=True))
    return f"---\n{''.join(safe)}---\n\n{body.strip()}\n"


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Hosts accept `key: any text`, which is not always YAML, so people write it."""
    if not (found := re.match(r"(?s)\s*+---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", text)):
        return {}, text
    try:
        fields = json.loads(json.dumps(yaml.safe_load(found[1]), default=str))
    except (yaml.YAMLError, ValueError, TypeError):
        fields = dict(re.findall(r"(?ms)^([\w-]+):[ \t]*(.*?)\s*(?=^[a-z][\w-]*:|\Z)", found[1]))
    return (fields, text[found.end() :]) if isinstance(fields, dict) else ({}, text)
