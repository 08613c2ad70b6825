from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldmem
from foldmem.recall import matching
from foldmem.recall.periods import period_named_in

pytestmark = pytest.mark.contract

NOW = datetime(2026, 6, 17, 12, tzinfo=UTC)  # A Wednesday.


def day(month, number, year=2026):
    return datetime(year, month, number, tzinfo=UTC)


@pytest.fixture
def noise(session):
    for n in range(30):
        session.capture("user" if n % 2 else "assistant", f"Remark {n} on the weather, the header and the tests.")


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("def parseHTTPHeader(line):", "parseHTTPHeader"),
        ("def parseHTTPHeader(line):", "parse http header"),
        ("MAX_RETRY_COUNT = 3", "retry count"),
        ("see src/shop/cart_items.py now", "cart_items.py"),
        ("see src/shop/cart_items.py now", "src/shop/cart_items.py"),
        ("\x1b[31mKeyError\x1b[0m: 'basket_id'", "KeyError: 'basket_id'"),
        ("We were migrating the databases", "migration of a database"),
        ("She bought a kayak", "what did she buy?"),
        ("Fomos ao café em São João", "cafe sao joao"),
        ("Wir haben die Datenbanken umgezogen", "Datenbank"),
        ("Мы переехали в Лиссабон", "Лиссабоне"),
        ("ذهبت إلى المدرسة", "مدرسة"),
        ("أرسل أحمد الملف", "احمد"),
        ("größeDerDatei = 3", "datei"),
        ("我们把数据库迁移到了上海", "数据库在哪里"),
        ("東京でラーメンを食べました", "ラーメン"),
        ("데이터베이스를 서울로 옮겼습니다", "데이터베이스"),
    ],
)
def test_text_is_found_whole_by_its_parts_and_in_other_forms(memory, session, noise, text, query):
    turn = session.capture("tool", text, tool_call_id="c1")
    assert memory.search(query)[0].id == turn.id


def test_any_text_is_a_valid_query(memory, session):
    session.capture("user", 'a "b" NEAR c-d OR e* (f) g:h')

    @given(st.text(st.characters()) | st.text('"*-():^ NEARORa_./#\\\0', max_size=12))
    def check(query):
        assert len(memory.search(query)) <= 1
        assert memory.context(query, 60).tokens <= 60

    check()
    assert len(memory.search("word " * 500_000 + "near")) == 1


def test_a_quoted_phrase_matches_exactly(memory, session):
    exact = session.capture("user", "We use Blue\ngreen deploys, to be or not to be.")
    session.capture("user", "Green is not blue, and deploys are slow.")
    for query in ('"blue green"', 'deploys "blue green"', "“to be or not”"):
        assert [hit.id for hit in memory.search(query)] == [exact.id]
    assert memory.search('"green blue"') == []


def test_a_phrase_is_found_across_two_passages(memory, session):
    session.capture("tool", "filler word " * 90 + "alpha\nomega " + "more text " * 200)
    assert "alpha\nomega" in memory.search('"alpha omega"')[0].text


def test_a_long_output_is_excerpted_by_passage(memory, session):
    lines = [f"test_case_{n} passed" for n in range(5_000)]
    lines[3_000] = "ZeroDivisionError in tax_rate"
    session.capture("tool", "\n".join(lines))
    (hit,) = memory.search("ZeroDivisionError")
    assert "ZeroDivisionError in tax_rate" in hit.text
    assert len(hit.text) <= 1_500


@pytest.mark.parametrize("copies", [40, 400])
def test_copies_of_a_dump_do_not_fill_the_results(memory, session, copies):
    other = session.capture("assistant", "The invoice is rounded too early.")
    dump = "\n".join(f"def invoice_step_{n}(total): return rounded(total + {n})" for n in range(15))
    session.extend([{"role": "tool", "content": f"run {n}\n{dump}", "tool_call_id": "c"} for n in range(copies)])
    hits = memory.search("invoice total rounded")
    assert len(hits) == 2
    assert other.id in [hit.id for hit in hits]


def test_the_newer_of_two_competing_statements_goes_first(memory):
    memory.start(name="old").capture("user", "The staging database listens on port 5432.", at=day(1, 5))
    later = memory.start(name="new")
    later.capture("user", "Hello again.", at=day(5, 5))
    new = later.capture("user", "The staging database now listens on port 6543.", at=day(5, 5))
    assert memory.search("which port does the staging database use?")[0].id == new.id
    assert memory.search("staging database port in January", now=NOW)[0].session == "old"


def test_a_named_speaker_and_a_named_time_count(memory):
    for name, speaker, at in ("a", "Ana", day(6, 10)), ("b", "Rui", day(6, 10)), ("c", "Ana", day(2, 1)):
        memory.start(name=name).capture("user", f"I went hiking, trip {name}.", speaker=speaker, at=at)
    assert memory.search("Where did Rui hike?", now=NOW)[0].session == "b"
    assert memory.search("Where did Ana hike last week?", now=NOW)[0].session == "a"
    assert memory.search("Where did Ana hike in February?", now=NOW)[0].session == "c"
    assert {hit.session for hit in memory.search("what happened last week?", now=NOW)} == {"a", "b"}


@pytest.mark.parametrize(
    ("words", "start", "stop"),
    [
        ("yesterday", day(6, 16), day(6, 17)),
        ("last week", day(6, 8), day(6, 15)),
        ("last Friday", day(6, 12), day(6, 13)),
        ("3 days ago", day(6, 14), day(6, 15)),
        ("in the past two weeks", day(6, 3), day(6, 18)),
        ("in May", day(5, 1), day(6, 1)),
        ("in December", day(12, 1, 2025), day(1, 1)),
        ("on the 3rd of March, 2024", day(3, 3, 2024), day(3, 4, 2024)),
        ("on March 3", day(3, 3), day(3, 4)),
        ("in 2023", day(1, 1, 2023), day(1, 1, 2024)),
        ("2026-02-11", day(2, 11), day(2, 12)),
        ("2025年7月", day(7, 1, 2025), day(8, 1, 2025)),
    ],
)
def test_a_question_names_a_period(words, start, stop):
    assert period_named_in(f"What broke {words}?", NOW)[:2] == (start, stop)


@pytest.mark.parametrize("words", ["it may fail", "ask April", "on 31 February", "port 2024", "999999999999 years ago"])
def test_these_name_no_period(words):
    assert period_named_in(words, NOW) is None


def test_filters(memory, cli):
    first, second = memory.start(name="one"), memory.start(name="two")
    a = first.capture("user", "deploy alpha", at=day(3, 1).replace(hour=15)).id
    b = first.capture("assistant", "deploy beta", at=day(3, 2)).id
    c = second.capture("user", "deploy gamma", at=day(6, 15)).id
    with foldmem.open(namespace="other") as other:
        d = other.start().capture("user", "deploy delta").id

    def found(**filters):
        return {hit.id for hit in memory.search("deploy", now=NOW, **filters)}

    assert found() == found(kind="turn") == {a, b, c}
    assert found(session="one") == {a, b}
    assert found(role="User") == {a, c}
    assert found(since="2026-03-02") == {b, c}
    assert found(until="2026-03-01") == {a}
    assert found(since="7d") == {c}
    assert found(kind="code") == found(host="codex") == set()
    assert found(all_namespaces=True) == {a, b, c, d}
    assert f"{d} " in cli("search", "delta", "--all").out
    assert cli("search", "delta", "--all", "--json").json[0]["namespace"] == "other"
    assert "Use one of: turn, code" in cli("search", "x", "--kind", "tune").err


def test_an_old_turn_is_found_by_common_words_beside_a_rare_one(memory, session, monkeypatch):
    monkeypatch.setattr(matching, "posting_limit", lambda passages: 150)
    wanted = session.capture("user", "the kiln failed its test")
    session.extend([{"role": "user", "content": f"kiln {n}"} for n in range(100)])
    session.extend([{"role": "user", "content": f"test {n} failed"} for n in range(400)])
    assert memory.search("kiln test failed")[0].id == wanted.id


def test_reports_from_one_template_are_not_taken_for_copies(memory, session):
    template = "Deploy report: " + " ".join(f"step{n} done," for n in range(30))
    for result in ("billing FAILED", "search ok", "cart ok"):
        session.capture("user", f"{template} {result}")
    assert len(memory.search("deploy report")) == 3


@pytest.mark.parametrize("phrase", ["DecodeError", "codec can't decode by", "Error: 'utf"])
def test_a_phrase_may_start_or_end_inside_a_word(memory, session, phrase):
    turn = session.capture("tool", "UnicodeDecodeError: 'utf-8' codec can't decode byte")
    assert [hit.id for hit in memory.search(f'"{phrase}"')] == [turn.id]


def test_a_question_about_a_day_finds_that_day_whatever_its_other_words(memory, session):
    turn = session.capture("user", "fixed the login bug", at=day(6, 16))
    assert memory.search("recap the changes from yesterday", now=NOW)[0].id == turn.id
    assert memory.search("login", now="2026-06-17", since="yesterday")[0].id == turn.id


def test_a_phrase_may_be_only_signs(memory, session):
    signed = session.capture("user", "filler text. " * 300 + "\nRead it with user?.name")
    session.capture("user", "Read it with user.name")
    for query in ('"?."', 'name "?."'):
        [hit] = memory.search(query)
        assert (hit.id, "user?.name" in hit.text) == (signed.id, True)
    assert "user?.name" in memory.context('"?."').text
    output = session.capture("tool", "a <=> b")
    assert output.id in memory.context('"<=>"').ids
    assert memory.search('"!=="') == memory.search('"?."', role="tool") == memory.search('""') == []
    with foldmem.open(namespace="other") as other:
        assert [hit.id for hit in other.search('"?."', all_namespaces=True)] == [signed.id]
