import os
from pathlib import Path

import pytest

from foldmem.recall.code.chunks import split_into_chunks

CART = "import math\n\n\n" + "".join(f"def step_{n}(cart):\n    return cart.total + {n}\n\n\n" for n in range(40))
CART += "@cached\ndef apply_discount(cart):\n    return cart.total * 0.9\n"


def write(**files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def paths(memory, query="marker"):
    return sorted(hit.id.rpartition(":")[0] for hit in memory.search(query, 100, kind="code"))


def test_a_hit_gives_the_lines_and_the_definition_comes_first(memory):
    write(**{"src/cart.py": CART, "src/shop.py": "x = apply_discount(cart)\n"})
    memory.index()
    hit = memory.search("apply_discount")[0]
    path, first, last = hit.id.replace("-", ":").split(":")
    assert (hit.kind, path) == ("code", "src/cart.py")
    assert hit.text == "\n".join(CART.split("\n")[int(first) - 1 : int(last)]).rstrip()
    assert "@cached\ndef apply_discount" in hit.text
    assert "repository map: 2 files: src/ (2)\nsrc/cart.py: step_0, " in memory.context("apply_discount").text


def test_only_changes_are_read_and_deleted_files_are_dropped(memory):
    write(**{f"{name}.txt": f"marker {name}" for name in ("one", "two", "three")})
    assert memory.index(limit=2) == (2, 0, 0, 0, 1)
    assert memory.index() == (1, 2, 0, 0, 0)
    os.remove("one.txt")
    write(**{"two.txt": "changed altogether"})
    assert memory.index() == (1, 1, 1, 0, 0)
    assert paths(memory) == ["three.txt"]
    assert memory.index("two.txt").removed == 0
    memory.repair()
    assert paths(memory, "altogether") == ["two.txt"]


def test_ignored_binary_secret_and_linked_files_stay_out(memory, tmp_path):
    out = ["build/a.py", "x.log", "sub/local.py", ".env", "sub/ID_RSA", "k.pem", "secrets.yaml", "node_modules/a.js"]
    out += [".env-local", "secrets/db.txt", "token.json"]
    kept = ["keep.log", "local.py", "secrets.py", "sub/b.py"]
    write(**{name: f"marker {name}" for name in out + kept}, **{"a.bin": b"marker\0\1", "big.txt": "marker " * 200_000})
    write(**{".gitignore": "\ufeffbuild/\r\n*.log\r\n\r\n!keep.log\r\nbad\\\r\n", "sub/.gitignore": "/local.py"})
    (tmp_path / "outside.txt").write_text("marker outside")
    os.symlink(tmp_path / "outside.txt", "link.txt")
    memory.index()
    assert paths(memory) == kept
    memory.index("sub")
    with pytest.raises(ValueError, match="git's ignore rules"):
        memory.index("build/a.py")
    assert paths(memory) == kept


def test_a_secret_in_source_is_redacted_and_the_lines_keep_their_numbers(memory):
    key = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 3 + "-----END PRIVATE KEY-----"
    write(**{"a.py": f"KEY = '''{key}'''\nmarker = 1\n"})
    memory.index()
    (hit,) = memory.search("marker")
    assert hit.id == "a.py:1-6"
    assert "MIIE" not in hit.text


def test_erasing_text_reaches_the_code_index(memory, home):
    write(**{"a.py": "OWNER = 'Zyxwvut'\n"})
    memory.index()
    assert "a.py" in memory.erase(matching="zyxwvut").copies
    assert not any(b"zyxwvut" in file.read_bytes().lower() for file in home.iterdir())


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("    async def fetch(self):", "fetch"),
        ("export default class Cart extends Base {", "Cart"),
        ("export const load = async (id) => {", "load"),
        ("func (s *Server) Handle(w Writer) {", "Handle"),
        ("type Server struct {", "Server"),
        ("pub(crate) fn parse<T>(x: T) {", "parse"),
        ("  public static int total(int a) {", "total"),
        ("static char *copy_name(const char *s) {", "copy_name"),
        ("} else if (ready) {", ""),
        ("class names are checked here", ""),
    ],
)
def test_definitions_are_known_in_many_languages(line, name):
    assert split_into_chunks(line)[0].symbols == name


def test_a_folder_that_is_gone_leaves_the_index(memory, tmp_path):
    write(**{"../other/a.py": "marker"})
    memory.index("../other")
    (tmp_path / "other").rename(tmp_path / "moved")
    assert memory.index("../other").removed == 1


def test_the_same_text_with_another_time_is_not_indexed_again(memory):
    write(**{"cart.py": f"\n\n{CART}", "moved.py": "marker\n\n", "edited.py": "marker one"})
    memory.index()
    write(**{"moved.py": "\n\nmarker", "edited.py": "marker two"})
    for name in ("cart.py", "moved.py", "edited.py"):
        os.utime(name, (1e9, 1e9))
    assert memory.index()[:2] == (2, 1)
    assert paths(memory, "two") == ["edited.py"]


def test_the_id_of_a_hit_unfolds_and_so_do_other_lines(cli, memory):
    write(**{"src/cart.py": CART})
    memory.index()
    hit = memory.search("apply_discount")[0]
    assert [(t["id"], t["text"]) for t in cli("unfold", hit.id, "--json").json["turns"]] == [(hit.id, hit.text)]
    assert all(f"def step_{n}(" in cli("unfold", "src/cart.py:1-999", "--all").out for n in (0, 39))
    assert "foldmem index" in cli("unfold", "src/gone.py:1-9").err


def test_the_ignore_file_that_git_s_settings_name_counts(memory):
    write(**{"a.py": "marker", "notes.scratch": "marker"})
    (Path.home() / "mine").write_text("*.scratch")
    (Path.home() / ".gitconfig").write_text("[core]\n  excludesFile = ~/mine\n")
    memory.index()
    assert paths(memory) == ["a.py"]


def test_lines_unfold_by_any_spelling_of_their_path(memory):
    write(**{"src/a.py": "marker = 1"})
    memory.index()
    assert [turn.text for turn in memory.peek("./src/a.py:1-2").turns] == ["marker = 1"]


def test_code_does_not_crowd_sessions_out_of_a_search_for_them(memory, cli):
    write(**{f"marker{n}.py": f"def marker(): return {n}" for n in range(30)})
    memory.index()
    memory.start(name="talk").capture("tool", "a long story of many other things, and a marker", tool_call_id="c")
    assert "talk" in cli("sessions", "search", "marker", "--limit", "1").out
