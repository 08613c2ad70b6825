"""What programs can rely on, a line for each thing: names, parameters, fields, flags, settings, routes and tools."""

import asyncio
import inspect
import sys
from importlib import import_module
from pkgutil import walk_packages
from typing import get_args, get_type_hints, is_typeddict

import foldmem
import foldmem.agent
from foldmem.cli.registry import MODULES, command
from foldmem.hosts import mcp
from foldmem.machine.settings import RULES
from foldmem.server.app import application

PUBLIC = (
    "foldmem",
    "foldmem.agent",
    "foldmem.agent.events",
    "foldmem.aio",
    "foldmem.integrations",
    "foldmem.integrations.langchain",
    "foldmem.integrations.openai_agents",
    "foldmem.integrations.pydantic_ai",
)
LAZY = (
    "foldmem.client",
    "foldmem.api",
    "foldmem.core",
    "foldmem.activity",
    "foldmem.briefing",
    "foldmem.facts",
    "foldmem.memory",
    "foldmem.notes",
    "foldmem.session",
    "foldmem.skills",
    "foldmem.window",
)


def surface():
    return {*library(), *commands(), *(f"setting {key}" for key in RULES), *routes(), *tools()}


def library():
    for found in walk_packages(foldmem.__path__, "foldmem."):
        if found.name.startswith(LAZY):
            import_module(found.name)
    ours = [module for name, module in sorted(sys.modules.items(), reverse=True) if name.startswith(LAZY)]
    ours.sort(key=lambda module: module.__name__.startswith("foldmem.core"))  # Its names win over inner namesakes.
    names = {key: value for module in ours for key, value in vars(module).items()}  # For annotations that are text.
    reached = []

    def reach(hint):
        for inner in hint if isinstance(hint, list) else get_args(hint):
            reach(inner)
        if inspect.isclass(hint) and hint.__module__.startswith("foldmem") and hint not in reached:
            reached.append(hint)

    def hints_of(thing):
        home = sys.modules[thing.__module__]
        return get_type_hints(thing, names | vars(home))

    def function(name, thing):
        hints = hints_of(thing)
        reach(hints.get("return"))
        parameters = [
            each for each in inspect.signature(thing).parameters.values() if each.name != "self" and each.name[0] != "_"
        ]
        needed = [p.name for p in parameters if p.default is p.empty and not p.kind.name.startswith("VAR")]
        yield f"{name}({', '.join(needed)})"
        for place, each in enumerate(parameters):
            options = [kind for kind in get_args(hints.get(each.name)) if is_typeddict(kind)]
            yield from (f"{name} takes {key}=" for kind in options for key in kind.__annotations__)
            if each.kind is not each.VAR_KEYWORD:
                default = f"={each.default!r}" * (each.default is not each.empty and not callable(each.default))
                yield f"{name} takes {each.name}{default}" + f" at {place}" * (each.kind is not each.KEYWORD_ONLY)

    for module in map(import_module, PUBLIC):
        for name in module.__all__:
            yield f"{module.__name__}.{name}"
            if inspect.isfunction(thing := getattr(module, name)):
                yield from function(f"{module.__name__}.{name}", thing)
            reach(thing)
    exported = list(reached)
    yield from function("Agent", foldmem.agent.Agent.__init__)
    for kind in reached:  # It grows as we go.
        name = kind.__name__
        if kind.__module__.startswith("foldmem.integrations"):
            yield from function(name, kind.__init__)
        yield from (f"{name} derives from {base.__name__}" for base in kind.__mro__[1:] if issubclass(base, Exception))
        own_fields = {} if kind.__module__.startswith("foldmem.integrations") else hints_of(kind)
        for field, hint in own_fields.items():
            if not field.startswith(("_", "model_config")):
                yield f"{name}.{field}"
                reach(hint)
        for key, member in inspect.getmembers(kind) if kind in exported else ():
            code = getattr(member, "fget", member)
            if (
                not key.startswith("_")
                and inspect.isroutine(code)
                and str(getattr(code, "__module__", "")).startswith("foldmem")
            ):
                reach(hints_of(code).get("return"))
                yield from function(f"{name}.{key}", code) if code is member else [f"{name}.{key}"]


def commands():
    for name in MODULES:
        actions = command(name).parser(name)._actions
        needed = [each.option_strings[0] for each in actions if each.required and each.option_strings]
        yield " ".join(["foldmem", name, *needed])
        for place, action in enumerate(each for each in actions if not each.option_strings):
            yield f"foldmem {name} takes {'one' if action.nargs is None else action.nargs} at {place}"
        for action in actions:
            for flag in set(action.option_strings) - {"-h", "--help"}:
                values = action.choices or ["VALUE" * (action.nargs != 0)]
                yield from (f"foldmem {name} takes {flag} {value}".strip() for value in values)


def routes():
    described = application(foldmem.open).openapi()

    def fields(schema, path="", above=()):
        if (reference := schema.get("$ref")) and reference not in above:
            yield from fields(described["components"]["schemas"][reference.split("/")[-1]], path, (*above, reference))
        for inner in [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]:
            yield from fields(inner, path, above)
        for key, inner in schema.get("properties", {}).items():
            yield f"{path}.{key}"
            yield from fields(inner, f"{path}.{key}", above)

    def schema_of(message):
        return message.get("content", {}).get("application/json", {}).get("schema", {})

    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            route, parameters = f"{method.upper()} {path}", operation.get("parameters", ())
            yield " ".join([route, *(each["name"] for each in parameters if each["required"] and each["in"] != "path")])
            yield from (f"{route} takes {each['name']}" for each in parameters)
            yield from (f"{route} takes {field}" for field in fields(schema_of(operation.get("requestBody", {}))))
            yield from (f"{route} gives {field}" for field in fields(schema_of(operation["responses"].get("200", {}))))


def tools():
    for tool in asyncio.run(mcp.server().list_tools()):
        yield f"tool {tool.name}({', '.join(tool.input_schema.get('required', ()))})"
        yield from (f"tool {tool.name} takes {name}" for name in tool.input_schema["properties"])
