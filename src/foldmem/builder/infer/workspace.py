"""Infer the blueprint of a whole workspace, from its plugin manifests and all its other parts."""

import re

from foldmem.builder import host_files
from foldmem.builder.blueprint import VERSION, Blueprint, HostName, slug
from foldmem.builder.documents import Document
from foldmem.builder.draft import make_blueprint
from foldmem.builder.infer.fields import Fields, choose_description, take_text, unused_id
from foldmem.builder.infer.instructions import take_instructions
from foldmem.builder.infer.roles import take_roles
from foldmem.builder.infer.skills import take_skills
from foldmem.builder.render import Files
from foldmem.core.errors import BadInput

_GENERATED_MANIFEST_FIELDS = ("name", "version", "contextFileName", "agents", "skills")


def infer_blueprint(files: Files, default_name: str) -> Blueprint:
    """Return the blueprint that the files amount to. Raises BadInput if there is no agent in them.

    Each file that the blueprint takes over is removed from `files`, since it will be rendered anew.
    """
    manifests = _take_manifests(files)
    manifest: Fields = {}
    for fields in manifests.values():
        manifest |= fields

    skills = take_skills(files)
    instructions = take_instructions(files, manifest.get("contextFileName"))
    roles = take_roles(files)
    if not (instructions or skills or roles):
        raise BadInput("there are no instructions, agents or skills there. Put the agent's prompt in AGENTS.md.")

    name = slug(str(manifest.get("name") or ""), default_name)
    version = str(manifest.get("version"))
    lead = {"id": unused_id(name, roles), "description": f"The main agent of {name}."}
    return make_blueprint(
        {
            "name": name,
            "version": version if re.fullmatch(VERSION, version) else None,
            "mode": "package",
            "instructions": instructions,
            "summary": choose_description(manifest.get("description"), instructions, name),
            "roles": [lead, *roles.values()],
            "skills": skills,
            "hosts": {host: _without_generated_fields(fields) for host, fields in manifests.items()},
        }
    )


def _take_manifests(files: Files) -> dict[HostName, Fields]:
    manifests = {}
    for host, path in host_files.MANIFESTS.items():
        if path in files:
            fields = Document(path, take_text(files, path)).parse()
            manifests[host] = fields if isinstance(fields, dict) else {}
    return manifests


def _without_generated_fields(manifest: Fields) -> Fields:
    return {key: value for key, value in manifest.items() if key not in _GENERATED_MANIFEST_FIELDS}
