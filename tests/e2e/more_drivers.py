"""opencode 2, Qwen Code, Copilot CLI and Pi. Only a driver's `shell_words` allow a tool that `install` did not."""

import json
import os
import subprocess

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

    def call(self, tool, **arguments):
        asking = Reply(calls=[self.mcp_call(tool, arguments)])
        return self.say("Go on.", Reply(calls=[self.wait()]), asking, Reply("Done."))[-1].result

    def offers(self, tool, _request):
        request = self.say("Go on.", Reply(calls=[self.wait()]), Reply("Done."))[-1]
        return f"tools.foldmem.{tool}(" in request.text

    def wait(self):
        """It sends its first request without waiting for MCP servers, and a scripted model answers at once."""
        return self.shell("sleep 2")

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
            "memory": {"enableManagedAutoMemory": False},  # It would take replies from the script.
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
        self.say("Keep going.", Reply("The context is full. " * 2000, input_tokens=175_000))
        self.say("Carry on.")
        return []  # It does not wait for the hook after a compaction, so nothing is added before the next prompt.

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

    def let_capture_finish(self):
        # It writes the end of a turn after its last hook. The start of any other session then captures that.
        event = {"hook_event_name": "SessionStart", "session_id": "next", "cwd": os.getcwd()}
        subprocess.run(["foldmem", "hook", self.name], input=json.dumps(event), text=True, check=True)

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
