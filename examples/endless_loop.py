"""An endless context for a hand-written loop. Type lines, or pipe them in. Run it again, and it carries on."""

import sys

import foldmem


def model(messages: list[dict]) -> dict:
    """Put your provider's call here. This stand-in needs no key."""
    return {"role": "assistant", "content": f"I was sent {len(messages)} messages."}


with foldmem.open(namespace="example") as memory:
    session = memory.session("endless", create=True)
    for line in sys.stdin:
        session.capture("user", line.rstrip("\n"))
        window = session.window(budget=2_000, system="You are a helpful assistant.")
        reply = model(window.messages)
        session.extend([reply])
        print(f"[{window.tokens:,} of {session.info.tokens:,} tokens] {reply['content']}")
