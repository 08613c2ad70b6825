import pytest
from host_files import Claude, as_released

import foldmem
from foldmem.machine import settings
from foldmem.server.usage import spending_of

MODEL = "claude-opus-4-5"  # In dollars a million: 5 in, 25 out, 0.5 to read a cache, and 10 to write one for an hour.


def spent(name):
    with foldmem.open() as memory:
        return spending_of(memory.session(name), settings.load(), None)


def test_cache_writes_and_a_provider_s_compaction_are_priced():
    written = {"cache_creation_input_tokens": 20_000, "cache_creation": {"ephemeral_1h_input_tokens": 20_000}}
    usage = {"input_tokens": 10_000, "cache_read_input_tokens": 100_000, "output_tokens": 1_000} | written
    compaction = {"type": "compaction", "input_tokens": 40_000, "output_tokens": 2_000}
    chat = Claude().user("Go.").reply("Done.", model=MODEL, usage=usage | {"iterations": [compaction]})
    chat.hook("Stop")
    spending = spent(chat.session)
    assert spending.cost_usd == pytest.approx(0.05 + 0.05 + 0.2 + 0.025 + 0.2 + 0.05)
    assert (spending.input, spending.output, spending.points[0].tokens) == (170_000, 3_000, 131_000)


def test_replies_of_one_size_are_each_counted():
    usage = {"input_tokens": 100}
    chat = Claude().user("Go.").call("t1", usage=usage).result("t1", "ok").reply("Done.", usage=usage)
    chat.hook("Stop")
    assert spent(chat.session).input == 200


@pytest.mark.sqlite
@pytest.mark.parametrize(("last", "expected"), [(300, (600, 17)), (200, (700, 25))])
def test_a_session_from_the_first_release_counts_each_reply_once(memory, home, transcript, last, expected):
    """Its transcript is gone. If a size recurs after a prompt, only turns that follow each other are one reply."""

    def reply(sent, output):
        return {"role": "assistant", "text": "…", "meta": {"usage": {"input": sent, "output": output}}}

    prompt, result = {"role": "user", "text": "Go."}, {"role": "tool", "text": "ok"}
    rows = [reply(100, 1), reply(100, 5), result, reply(200, 8), result, reply(200, 9), prompt, reply(last, 3)]
    chat = Claude().user("Go.")
    chat.hook("Stop")
    memory.ingest(transcript(*rows), session=chat.session)
    as_released(home)
    spending = spent(chat.session)
    assert (spending.input, spending.output) == expected
