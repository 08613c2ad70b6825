"""What must hold of any window, checked from the outside: only on the messages that a provider would get."""

import json
import re

HANDLE = r"(?:fold|turn)_[0-9a-f]{12,}"


def tokens_of(messages):
    """The documented estimate, written again."""
    total = 0
    for message in messages:
        text = message["content"] + "".join(
            call["function"]["name"] + call["function"]["arguments"] for call in message.get("tool_calls", ())
        )
        total += -(-len(text.encode()) // 4) + 4
    return total


def assert_fits(window):
    assert tokens_of(window.messages) <= window.tokens <= window.budget
    maps = [message for message in window.messages if "folded turns, oldest first" in message["content"][:80]]
    assert tokens_of(maps[:1]) <= 0.15 * window.budget


def assert_valid(window):
    waiting, seen = [], set()
    for message in window.messages:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting
        assert message["content"].strip() or message.get("tool_calls")
        for call in message.get("tool_calls", ()):
            assert call["id"] not in seen
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            seen.add(call["id"])
            waiting.append(call["id"])
    assert not waiting

    asked = []
    for index, message in enumerate(window.anthropic()["messages"]):
        assert message["role"] == ("assistant" if index % 2 else "user")
        assert message["content"]
        assert sorted(block.get("tool_use_id", "") for block in message["content"][: len(asked)]) == sorted(asked)
        assert not any(block["type"] == "tool_result" for block in message["content"][len(asked) :])
        asked = [block["id"] for block in message["content"] if block["type"] == "tool_use"]
    assert not asked


def assert_lossless(memory, window, turns):
    shown = "\0".join(message["content"] for message in window.messages)
    inputs = [json.loads(c["function"]["arguments"]) for m in window.messages for c in m.get("tool_calls", ())]
    behind = {turn.id: turn for handle in set(re.findall(HANDLE, shown)) for turn in memory.unfold(handle)}
    for turn in turns:
        if turn.id in behind:
            assert behind[turn.id] == turn
        else:
            assert turn.text in shown
            assert all(call.input in inputs for call in turn.tool_calls)


def extends(window, earlier):
    return window.messages[: len(earlier.messages)] == earlier.messages


def work(session, steps, size=1_500, label="step"):
    """Tool calls and their results."""
    for step in range(steps):
        call = {"id": f"{label}{step}", "name": "bash", "input": {"command": f"cat src/{label}_{step}.py"}}
        result = {"role": "tool", "tool_call_id": call["id"], "content": f"{label} {step} " + "x y " * (size // 4)}
        session.extend([{"role": "assistant", "content": f"Reading {label} {step}.", "tool_calls": [call]}, result])
