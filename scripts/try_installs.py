"""Install foldmem in each way that people do, each in a new home, and use it there.

python3 scripts/try_installs.py [TRIAL ...]

With no names, all but `standalone`, which tries what build_executable.py left in dist/. It needs git, and a network for
packages and one small model. The git trial takes the last commit; the others take the working tree.
"""

import json
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.request import urlopen

from isolation import isolated

ROOT = Path(__file__).resolve().parent.parent
BIN = "Scripts" if os.name == "nt" else "bin"
NETWORK = r"(?i)PIP_.*|UV_.*INDEX.*|HF_HUB_.*|HF_ENDPOINT|SSL_CERT_.*|.*_CA_BUNDLE|.*_PROXY"
NEEDING = {"agent": "run hi -m m", "semantic": "index --semantic", "server": "serve", "train": "skill-train"}
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
TINY_MODEL = """
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

inner = Tokenizer(models.BPE({char: n for n, char in enumerate(pre_tokenizers.ByteLevel.alphabet())}, []))
inner.pre_tokenizer = pre_tokenizers.ByteLevel()
template = "{% for m in messages %}{{ m.content }}</s>{% endfor %}"
PreTrainedTokenizerFast(tokenizer_object=inner, eos_token="</s>", chat_template=template).save_pretrained("tiny")
sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
LlamaForCausalLM(LlamaConfig(vocab_size=257, **sizes)).save_pretrained("tiny")
"""


class User:
    """A home and a project, and some way to start foldmem. Only the downloads are shared."""

    def __init__(self, work: Path, name: str) -> None:
        self.work, self.home, self.project = work, work / name, work / name / "shop"
        self.project.mkdir(parents=True)
        self.bin = self.home / ".local" / "bin"
        self.foldmem: list[object] = [self.bin / "foldmem"]
        self.environment = {name: value for name, value in os.environ.items() if re.fullmatch(NETWORK, name)}
        self.environment |= isolated(self.home) | {
            "PATH": os.pathsep.join([str(work / "tools" / "venv" / BIN), os.environ["PATH"]]),
            "PIP_CACHE_DIR": str(work / "pip-cache"),
            "PIP_COMPILE": "0",
            "PIPX_HOME": str(self.home / "pipx"),
            "UV_CACHE_DIR": str(work / "uv-cache"),
            "UV_TOOL_DIR": str(self.home / "uv"),
            "UV_PYTHON_DOWNLOADS": "never",
        }

    @property
    def wheel(self) -> Path:
        return next(self.work.glob("dist/*.whl"))

    def run(self, *words: object, code: int = 0, given: str = "") -> str:
        """What it prints, or its complaint if it is meant to fail. One word is a line for the shell."""
        line = [str(word) for word in words]
        line[0] = shutil.which(line[0], path=self.environment["PATH"]) or line[0]
        options = {"cwd": self.project, "env": self.environment, "capture_output": True, "encoding": "utf-8"}
        ran = subprocess.run(line if line[1:] else line[0], shell=not line[1:], input=given, **options)
        assert ran.returncode == code, f"{line} ended with {ran.returncode}:\n{ran.stdout[-2000:]}{ran.stderr[-2000:]}"
        return ran.stderr if code else ran.stdout

    def ask(self, *words: object, code: int = 0) -> str:
        return self.run(*self.foldmem, *words, code=code)

    def pip(self, *requirements: object) -> None:
        """Into a new environment, one after another."""
        self.run(sys.executable, "-m", "venv", self.home / "venv")
        for requirement in requirements:
            self.run(self.home / "venv" / BIN / "python", "-m", "pip", "install", requirement)
        self.foldmem = [self.home / "venv" / BIN / "foldmem"]

    @contextmanager
    def running(self, *words: object):
        with subprocess.Popen(list(map(str, words)), cwd=self.project, env=self.environment, **PIPES) as process:
            try:
                yield process
            finally:
                process.terminate()


def remembers(user: User) -> None:
    assert "unfold" in user.ask("demo")
    assert "skill-train" in user.ask("--help")  # That imports every command.
    user.ask("pin", "auth is frozen")
    user.ask("agent", "new", "A researcher and a writer who turn commits into release notes", "--out", "team")
    user.ask("agent", "verify", "team")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "trial", "version": "1"}}
    user.ask("capture", "the kettle is blue")
    with user.running(*user.foldmem, "mcp") as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "search", "arguments": {"query": "kettle"}}},
        ):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            answer = server.stdout.readline() if "id" in message else ""
        assert "the kettle is blue" in answer, answer


def hooks(user: User) -> str:
    """Returns the command that the host would run."""
    assert "Would create" in user.ask("install", "claude-code", "--dry-run")
    user.ask("install", "claude-code", "codex", "gemini", "opencode", "--yes")
    settings = json.loads((user.home / ".claude" / "settings.json").read_text("utf-8"))
    command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    event = {"hook_event_name": "SessionStart", "session_id": "s", "source": "startup", "cwd": str(user.project)}
    assert "auth is frozen" in user.run(command, given=json.dumps(event))
    said = {"type": "user", "uuid": "u", "sessionId": "s", "message": {"role": "user", "content": "round half up"}}
    (transcript := user.home / "s.jsonl").write_text(json.dumps(said) + "\n", "utf-8")
    user.run(command, given=json.dumps(event | {"hook_event_name": "Stop", "transcript_path": str(transcript)}))
    assert "round half up" in user.ask("search", "half")
    return command


def advice(user: User, *words: str) -> str:
    """The command that a refusal gives."""
    (line,) = user.ask(*words, code=1).splitlines()
    print(f"  {line}")
    return re.split("[Rr]un: ", line)[1]


def serves(user: User) -> None:
    dashboard = ROOT / "src" / "foldmem" / "server" / "dashboard"
    with user.running(*user.foldmem, "serve", "--port", "0", "--json") as server:
        url = json.loads(server.stdout.readline())["url"]
        for file in filter(Path.is_file, dashboard.rglob("*")):
            name = file.relative_to(dashboard).as_posix()
            with urlopen(f"{url}/" if name == "index.html" else f"{url}/dashboard/{name}", timeout=120) as page:
                assert page.read() == file.read_bytes(), name


def does_it_all(user: User) -> None:
    """The base install's jobs, and then the server's, by doing as told."""
    remembers(user)
    hooks(user)
    user.run(advice(user, "serve"))
    serves(user)


def wheel(user: User) -> None:
    user.pip(user.wheel)
    assert all(f"[{extra}]" in advice(user, *words.split()) for extra, words in NEEDING.items())
    does_it_all(user)


def git(user: User) -> None:
    user.pip(f"git+{ROOT.as_uri()}")
    does_it_all(user)


def pipx(user: User) -> None:
    user.run("pipx", "install", user.wheel)
    does_it_all(user)


def uvx(user: User) -> None:
    """It will not wire hosts to its cache. Doing as it says tries `uv tool install` too."""
    installed, user.foldmem = user.foldmem, [user.work / "tools" / "venv" / BIN / "uvx", "--from", ROOT, "foldmem"]
    remembers(user)
    assert user.run(advice(user, "token", "create", "trial"))
    user.run(advice(user, "install", "claude-code"))
    user.foldmem = installed
    hooks(user)
    user.run(advice(user, "serve"))
    serves(user)


def installer(user: User) -> None:
    user.run("sh", ROOT / "scripts" / "install.sh")
    does_it_all(user)
    user.environment["PATH"] = os.environ["PATH"]  # Again, without our uv. The extra must stay.
    user.run("sh", ROOT / "scripts" / "install.sh", user.wheel)
    serves(user)


def agent(user: User) -> None:
    sys.path.append(str(ROOT / "tests"))
    from scripted import Call, ModelServer, Reply

    (user.project / "menu.txt").write_text("kettles")
    for way in ([], ["--subprocess"]):
        with ModelServer([Reply(calls=[Call("read_file", {"path": "menu.txt"})]), "We sell them."]) as model:
            options = ["-m", "m", "--base-url", f"{model.url}/v1"]
            assert "We sell them." in user.ask("run", "What do we sell?", *options, *way)
        assert "kettles" in model.requests[-1].result
    if os.name != "nt":
        with ModelServer(["We sell them."]) as model:
            chats(user, f"{model.url}/v1")


def chats(user: User, url: str) -> None:
    """Ask one question in `chat`, which needs a terminal."""
    ours, theirs = os.openpty()
    command = [*user.foldmem, "chat", "-m", "m", "--base-url", url]
    with subprocess.Popen(command, cwd=user.project, env=user.environment, stdin=theirs, stdout=theirs) as process:
        os.close(theirs)
        try:
            os.write(ours, b"What do we sell?\n")
            shown = b""
            while b"We sell them." not in shown:
                assert select.select([ours], [], [], 60)[0], f"chat showed only {shown!r}"
                shown += os.read(ours, 4096)
        finally:
            process.kill()
            os.close(ours)


def semantic(user: User) -> None:
    user.ask("capture", "I adopted a beagle")
    user.ask("index", "--semantic")
    assert "beagle" in user.ask("search", "pet dog")


def train(user: User) -> None:
    user.run(user.home / "venv" / BIN / "python", "-c", TINY_MODEL)
    user.environment["FOLDMEM_BASE_MODEL"] = str(user.project / "tiny")
    turns = [
        {"session": f"s{number}"} | turn
        for number in range(5)
        for turn in (
            {"role": "user", "text": f"Fix bug {number}."},
            {"role": "assistant", "tool_calls": [{"id": "c", "name": "bash", "input": {"command": "pytest"}}]},
            {"role": "tool", "text": "3 passed in 0.1s", "tool_call_id": "c"},
            {"role": "assistant", "text": "Fixed."},
        )
    ]
    (user.project / "work.jsonl").write_text("\n".join(map(json.dumps, turns)))
    user.ask("import", "work.jsonl")
    assert json.loads(user.ask("skill-train", "--steps", "2", "--json"))["trained"]


def alone(extra: str, job: Callable[[User], None], user: User) -> None:
    """With uv, which is quicker. PyTorch comes through pip, which may be set up to find a small build for the CPU."""
    user.run("uv", "venv", "--python", sys.executable, venv := user.home / "venv")
    if extra == "train":
        (torch,) = re.findall("torch==.*", (ROOT / "constraints.txt").read_text("utf-8"))
        user.run("pip", "--python", venv, "install", torch)
    user.run("uv", "pip", "install", "--python", venv, f"{user.wheel}[{extra}]")
    user.foldmem = [venv / BIN / "foldmem"]
    job(user)


def adapter(module: str, user: User) -> None:
    """Run the framework's example against its scripted model, twice, so that the second run finds the first."""
    command = [user.home / "venv" / BIN / "python", ROOT / "tests" / "apps" / "shop_models.py", module]
    user.run(*command, "Where is order 1?")
    assert "depot" in user.run(*command, 'Call search_memory {"query": "scanned"}')


def standalone(user: User) -> None:
    (archive,) = (ROOT / "dist").glob("foldmem-[lmw]*")
    if os.name == "nt":
        shutil.unpack_archive(archive, user.home)
        user.foldmem = [user.home / "foldmem" / "foldmem.exe"]
    else:
        user.run("sh", ROOT / "scripts" / "install.sh", archive)
        user.environment["PATH"] = str(user.bin)  # No Python.
    remembers(user)
    assert Path(user.foldmem[0]).resolve().as_posix() in hooks(user).partition("hook")[0]
    agent(user)
    for extra in NEEDING.keys() - {"agent"}:
        assert f"--extras {extra}" in advice(user, *NEEDING[extra].split())


EXTRAS = {"agent": agent, "semantic": semantic, "server": serves, "train": train}
for module in ("langchain", "openai_agents", "pydantic_ai"):
    EXTRAS[module.replace("_", "-")] = partial(adapter, module)
TRIALS = {trial.__name__: trial for trial in (wheel, git, pipx, uvx, installer, standalone)}
TRIALS |= {extra: partial(alone, extra, job) for extra, job in EXTRAS.items()}


def main(names: list[str], work: Path) -> int:
    if names != ["standalone"]:
        (maker := User(work, "tools")).pip("pipx", "uv")
        maker.run("uv", "build", "--out-dir", work / "dist", ROOT)  # The sdist, and the wheel from that.
    failed = []
    for name in names:
        print(name, flush=True)
        try:
            TRIALS[name](User(work, name))
        except Exception:
            traceback.print_exc()
            failed.append(name)
    print(f"Failed: {', '.join(failed)}" if failed else "All passed.")
    return bool(failed)


if __name__ == "__main__":
    if not TRIALS.keys() >= set(sys.argv[1:]):
        sys.exit(f"{__doc__}\nTrials: {', '.join(TRIALS)}")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(sys.argv[1:] or [name for name in TRIALS if name != "standalone"], Path(folder).resolve()))
