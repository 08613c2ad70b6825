"""opencode 2, Qwen Code, Copilot CLI and Pi. Only a driver's `shell_words` allow a tool that `install` did not."""

import json

from e2e.drivers import Opencode
from e2e.host import SUMMARY, Host, write_settings
from scripted import Call, Reply


class Opencode2(Opencode):
    program = "opencode2"
    summary = f"## Objective\n{SUMMARY}"

    def arguments(self, resume):
        return [*super().arguments(resume), "--standalone"]

    def mcp_call(self, tool, arguments):
        return Call("execute", {"code": f"return await tools.foldmem.{tool}({json.dumps(arguments)})"})

    def offers(self, tool, request):
        return f"tools.foldmem.{tool}(" in request.text

    def is_compaction(self, request):
        return "Return only the structured summary" in request.prompt

    def shell(self, line):
        return Call("shell", {"command": line})


class Qwen(Host):
    name = "qwen"
    transcript_pattern = ".qwen/projects/*/chats/*.jsonl"
    summary = f"<state_snapshot>{SUMMARY}</state_snapshot>"
    shell_words = ("--allowed-tools", "run_shell_command,agent")

    def configure(self, url):
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        write_settings(".qwen/settings.json", settings)
        return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "made-up", "OPENAI_MODEL": "model"}

    def arguments(self, resume):
        return ["--approval-mode", "default", *(["--continue"] if resume else [])]

    def mcp_call(self, tool, arguments):
        return Call(f"mcp__foldmem__{tool}", arguments)

    def is_compaction(self, request):
        return "produce the <state_snapshot>" in request.prompt

    def start_compaction(self):
        # It gives up unless the summary is smaller than the history, so the history must really be long.
        return self.say("Keep going.", Reply("The context is full. " * 2000, input_tokens=175_000))

    def shell(self, line):
        return Call("run_shell_command", {"command": line})


class Copilot(Host):
    name = "copilot"
    transcript_pattern = ".copilot/session-state/*/events.jsonl"
    shell_words = ("--allow-tool", "shell")

    def configure(self, url):
        return {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "model", "COPILOT_OFFLINE": "true"}

    def arguments(self, resume):
        return ["--continue"] if resume else []

    def mcp_call(self, tool, arguments):
        return Call(f"foldmem-{tool}", arguments)

    def is_compaction(self, request):
        return "respond only with the summary text" in request.prompt

    def start_compaction(self):
        return self.say("/compact")

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Run"})


class Pi(Host):
    name = "pi"
    transcript_pattern = ".pi/agent/sessions/*/*.jsonl"
    context_size = 200_000

    def configure(self, url):
        model = {"id": "model", "contextWindow": self.context_size}
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "made-up", "models": [model]}
        write_settings(".pi/agent/models.json", {"providers": {"scripted": provider}})
        write_settings(".pi/agent/settings.json", {"compaction": {"keepRecentTokens": 1}})
        return {"PI_OFFLINE": "1"}

    def arguments(self, resume):
        return ["--print", "--provider", "scripted", "--model", "model", *(["--continue"] if resume else [])]

    def mcp_call(self, tool, arguments):
        return Call(f"mcp__foldmem__{tool}", arguments)

    def is_compaction(self, request):
        return not request.tools

    def shell(self, line):
        return Call("bash", {"command": line})
