"""Generated conversations, in which four providers take turns, held to the rules of all four."""

from dataclasses import replace
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import Call, Reply
from scripted.shapes import SHAPES, answering, asking, assert_accepted, history, response

import foldmem

SECRET = " ghp_" + "a1B2c3" * 6 + " "

names = (f"space{n}" for n in count())
shapes = st.sampled_from(sorted(SHAPES))
words = st.sampled_from(["a", "word ", "word ", "word ", "語", "\n", " ", '"\\'])
plain_texts = st.builds(str.__mul__, words, st.sampled_from([0, 1, 1, 7, 90, 700, 3_000]))
texts = st.builds(str.__add__, plain_texts, st.sampled_from([*[""] * 12, "\ud83d", SECRET]))
arguments = st.builds(lambda text: {"command": text}, texts)
call_ids = st.sampled_from(["c1", "c2", "c3", "odd id", "long" * 9])
calls = st.builds(Call, st.just("bash"), arguments, call_ids) | st.builds(
    Call, st.just("sql"), texts, call_ids, st.booleans()
)
replies = st.builds(
    Reply,
    texts,
    st.lists(calls, max_size=3),
    input_tokens=st.just(0),
    output_tokens=st.just(0),
    thinking=texts,
    search=st.sampled_from(["", "", "tides"]),
)
events = st.one_of(
    st.tuples(st.just("ask"), shapes, texts, st.booleans()),
    *[st.tuples(st.just("reply"), shapes | st.just("anthropic"), replies, st.lists(texts, max_size=4))] * 4,
    st.tuples(st.just("stray"), shapes, calls, texts),
    st.tuples(st.sampled_from(["pin", "fold", "system", "rewind", "unfold", "erase"]), st.integers(0, 1_000)),
)


class Caller:
    """A program that keeps one session, and asks whichever provider it likes."""

    def __init__(self, memory, budget):
        self.memory = memory
        self.session = memory.start()
        self.budget = budget
        self.prompt = ""

    def window(self):
        window = self.session.window(self.budget, system=self.prompt)
        assert window.tokens <= window.budget
        assert_accepted(window)
        return window

    def ask(self, shape, text, has_picture):
        self.session.extend([asking(shape, text, has_picture)])

    def reply(self, shape, reply, outputs):
        """Some calls go unanswered, if there are fewer outputs."""
        if shape in ("anthropic", "gemini"):
            reply = replace(reply, calls=[call for call in reply.calls if isinstance(call.arguments, dict)])
        if shape == "anthropic" and reply.thinking:  # Claude gives no blank text and no id twice, and signs them.
            fresh = [Call(call.name, call.arguments) for call in reply.calls]
            reply = replace(reply, text=reply.text.strip(), calls=fresh)
        if not self.session.turns():  # No provider answers an empty request.
            self.ask(shape, "go", has_picture=False)
        whole = response(self.window(), shape, reply, model="a/b" if len(outputs) % 2 else "m")
        results = [answering(shape, call, text) for call, text in zip(reply.calls, outputs, strict=False)]
        self.session.extend([whole, *results])

    def stray(self, shape, call, text):
        self.session.extend([answering(shape, call, text)])

    def pin(self, number):
        self.memory.pin(f"rule {number}")

    def fold(self, target):
        self.session.fold(target, budget=self.budget)

    def system(self, number):
        self.prompt = f"You are number {number}."

    def rewind(self, number):
        turns = self.session.turns()
        self.session.rewind(len(turns) - number % min(4, len(turns) + 1))

    def unfold(self, number):
        if turns := self.session.turns():
            self.session.unfold(turns[number % len(turns)].id)

    def erase(self, number):
        if turns := self.session.turns():
            self.memory.erase(turns[number % len(turns)].id)


@settings(max_examples=40)
@given(st.lists(events, min_size=6, max_size=25), st.sampled_from([2_000, 8_000, 32_000]))
def test_every_provider_accepts_every_window_of_any_history(story, budget):
    with foldmem.open(namespace=next(names)) as memory:
        caller = Caller(memory, budget)
        for action, *values in story:
            getattr(caller, action)(*values)
        window = caller.window()
        assert SECRET.strip() not in repr(caller.session.turns())
        for shape in SHAPES:
            copied = memory.start().extend(history(window, shape))
            assert not any("<foldmem-" in turn.text or "No result was recorded" in turn.text for turn in copied)
