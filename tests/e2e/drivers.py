"""The four hosts. None is told to allow a tool, so a call works only if `foldmem install` approved it."""

import json
import os
import tempfile

from e2e.host import FULL, SUMMARY, Host, write_settings
from scripted import Call, Reply


class Claude(Host):
    name = "claude"
    transcript_pattern = ".claude/projects/*/*.jsonl"
    summary = f"<summary>{SUMMARY}</summary>"

    def configure(self, url):
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "sk-ant-made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            # Otherwise its scratch files and sockets go to /tmp, beside those of the user's own sessions.
            "CLAUDE_CODE_TMPDIR": tempfile.gettempdir(),
        }

    def arguments(self, resume):
        return ["--print", "--permission-mode", "default", *(["--continue"] if resume else [])]

    def mcp_call(self, tool, arguments):
        return Call(f"mcp__foldmem__{tool}", arguments)

    def is_compaction(self, request):
        return "create a detailed summary" in request.prompt

    def start_compaction(self):
        return self.say("/compact")


class Codex(Host):
    name = "codex"
    transcript_pattern = ".codex/sessions/*/*/*/rollout-*.jsonl"

    def configure(self, url):
        lines = [
            'model_provider = "scripted"',
            "check_for_update_on_startup = false",
            'sandbox_mode = "workspace-write"',
            "[analytics]",
            "enabled = false",
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{url}/v1"',
            'env_key = "SCRIPTED_KEY"',
            'wire_api = "responses"',
        ]
        write_settings(".codex/config.toml", "\n".join(lines) + "\n")
        return {"SCRIPTED_KEY": "made-up"}

    def arguments(self, resume):
        # Trusting hooks is the one step that `foldmem install` leaves to the user.
        return ["exec", "--dangerously-bypass-hook-trust", *(["resume", "--last"] if resume else []), "-"]

    def mcp_call(self, tool, arguments):
        # The default model calls every tool from JavaScript.
        return Call("exec", f"text(await tools.mcp__foldmem__{tool}({json.dumps(arguments)}))")

    def is_compaction(self, request):
        return "CONTEXT CHECKPOINT" in request.prompt

    def offers(self, tool, request):
        # As a declaration inside the description of `exec`.
        return f"mcp__foldmem__{tool}(args" in json.dumps(request.body)


class Gemini(Host):
    name = "gemini"
    transcript_pattern = ".gemini/tmp/*/chats/session-*.jsonl"
    summary = f"<state_snapshot>{SUMMARY}</state_snapshot>"

    def configure(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        write_settings(".gemini/settings.json", settings)
        write_settings(".gemini/trustedFolders.json", {os.getcwd(): "TRUST_FOLDER"})
        return {"GEMINI_API_KEY": "made-up", "GOOGLE_GEMINI_BASE_URL": url}

    def arguments(self, resume):
        return ["--model", "gemini-2.5-pro", *(["--resume", "latest"] if resume else [])]

    def mcp_call(self, tool, arguments):
        return Call(f"mcp_foldmem_{tool}", arguments)

    def is_compaction(self, request):
        return not request.tools and "state_snapshot" in request.prompt

    def start_compaction(self):
        # Reported usage is forgotten on resume, so the compaction must come within the turn.
        listing = Call("list_directory", {"dir_path": "."})
        self.say("Keep going.", Reply(calls=[listing], input_tokens=FULL), Reply("The context was full."))
        return []  # No event follows a compaction, so nothing can be added before the next prompt.


class Opencode(Host):
    name = "opencode"
    program = "../opencode-ai/bin/opencode.exe"  # Version 2 has taken its name.
    transcript_pattern = ".local/share/opencode/opencode.db"

    def configure(self, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "made-up"},
            "models": {"model": {"limit": {"context": 200_000, "output": 8000}}},
        }
        settings = {"model": "scripted/model", "share": "disabled", "provider": {"scripted": provider}}
        write_settings(".config/opencode/opencode.json", settings)
        unwanted = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {f"OPENCODE_DISABLE_{feature}": "1" for feature in unwanted} | {"npm_config_offline": "true"}

    def arguments(self, resume):
        return ["run", *(["--continue"] if resume else [])]

    def mcp_call(self, tool, arguments):
        return Call(f"foldmem_{tool}", arguments)

    def is_compaction(self, request):
        return not request.tools and "title" not in request.messages[0].text[:200]
