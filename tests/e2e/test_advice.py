"""Advice around a shell command reaches the model in the real hosts, and is not captured again."""

import json

import pytest
from e2e.drivers import Claude, Codex, Gemini, Opencode
from scripted import Call, Reply
from skills.stories import calls, fails, runs, user

from foldmem.conversation.append import NewTurn, append

REASON = "never list the vendor folder"
REFUSAL = f"The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n{REASON}"


class GeminiWithShell(Gemini):
    def arguments(self, resume):
        return [*super().arguments(resume), "--approval-mode", "yolo"]


SHELL_CALLS = {
    Claude: lambda command: Call("Bash", {"command": command}),
    Codex: lambda command: Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))"),
    GeminiWithShell: lambda command: Call("run_shell_command", {"command": command}),
    Opencode: lambda command: Call("bash", {"command": command, "description": "Run"}),
}


@pytest.mark.parametrize("driver", SHELL_CALLS, ids=lambda driver: driver.name)
def test_a_refusal_and_a_fix_reach_the_model(driver, installed, memory):
    host = installed(driver)
    story = [
        *user("Look around"),
        *calls("bash", {"command": "ls vendor"}, REFUSAL, failed=True),
        *fails("ls --brief", "ls: unrecognized option '--brief'\nTry 'ls --help' for more information."),
        *runs("ls -1"),
    ]
    memory.session("earlier", create=True)
    append(memory._namespace, "earlier", [NewTurn(message) for message in story])

    asking = [Reply(calls=[SHELL_CALLS[driver](each)]) for each in ("ls vendor", "ls --brief .")]
    _, after_refused, after_failed = host.say("Go on.", *asking, Reply("Done."))

    assert f'they said: "{REASON}"' in after_refused.text
    assert "this worked instead: `ls -1`" in after_failed.text
    captured = [turn.text for each in memory.sessions() for turn in memory.session(each.name).turns()]
    assert "Done." in captured
    assert not any("this worked instead" in text for text in captured)
