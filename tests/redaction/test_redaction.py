import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foldmem
from foldmem.redaction.standard import redact

BODY = "Ab3dEf6hIj9lMn2pQr5tUv8xYz1bCd4fGh7jKl0n"  # Joined to prefixes here, so that no scanner sees a key.
PEM = f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{BODY}\n{BODY}==\n-----END RSA PRIVATE KEY-----"
PREFIXES = ["sk-", "sk-ant-api03-", "sk-proj-", "sk-or-v1-", "sk_live_", "AIza", "ghp_", "github_pat_", "glpat-"]
SECRETS = [
    *(prefix + BODY for prefix in [*PREFIXES, "xoxb-", "hf_", "npm_", "gsk_", "xai-", "ya29."]),
    "AKIA" + "IOSFODNN7EXAMPL3",
    f"SG.{BODY[:22]}.{BODY}abc",
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    PEM,
]


@pytest.mark.parametrize("secret", SECRETS)
@pytest.mark.parametrize("around", ["{}", "use {} here", 'KEY="{}"', "語{}。", "a\\n{}\\n"])
def test_a_secret_goes_and_its_surroundings_stay(secret, around):
    redacted = redact(around.format(secret))
    kind = redacted.partition("[redacted:")[2].partition("]")[0]
    assert redacted.replace("ya29.", "").replace("SG.", "") == around.format(f"[redacted:{kind}]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgres://app:hunter2@db.test/shop", "postgres://app:[redacted:password]@db.test/shop"),
        ("redis://:p@ss@cache.test", "redis://:[redacted:password]@cache.test"),
        (f"Authorization: Bearer {BODY}", "Authorization: Bearer [redacted:token]"),
        (f"AWS_SECRET_ACCESS_KEY={BODY}", "AWS_SECRET_ACCESS_KEY=[redacted:api_key]"),
        (f'{{"apiKey": "{BODY}"}}', '{"apiKey": "[redacted:api_key]"}'),
        ("DB_PASSWORD=c0rrectHorse9", "DB_PASSWORD=[redacted:password]"),
        (f"Authorization: Token {BODY}", "Authorization: Token [redacted:token]"),
        (f'api_key: str | None = "{BODY}"', 'api_key: str | None = "[redacted:api_key]"'),
        (f'os.environ["API_KEY"] = "{BODY}"', 'os.environ["API_KEY"] = "[redacted:api_key]"'),
        (f"AWS_SECRET_ACCESS_KEY=/{BODY[1:]}", "AWS_SECRET_ACCESS_KEY=[redacted:api_key]"),
        (f"client_secret=abc8Q~x1.{BODY[:31]}", "client_secret=[redacted:secret]"),
        ("DB_PASSWORD=Summer2024.Rocks", "DB_PASSWORD=[redacted:password]"),
        ("DB_PASSWORD=password1", "DB_PASSWORD=[redacted:password]"),
        ('password = "password1"', 'password = "[redacted:password]"'),
        ("password = my_secret_pw1", "password = [redacted:password]"),
        ('password = "correct7horse&battery;staple"', 'password = "[redacted:password]"'),
        (f"SECRET_KEY = 'django-insecure-x$({BODY})!'", "SECRET_KEY = '[redacted:api_key]'"),
        (PEM.rpartition("\n")[0], "[redacted:private_key]"),
    ],
)
def test_what_stands_before_a_secret_gives_it_away(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        'password = form["pw"]',
        "token = get_token_for_user2(request)",
        *("password = password1", "hashed_password = sha256_digest", "self.token = oauth2_access_token"),
        *("password: Base64String", "docker://node:18@sha256:abcdef", "Authorization: Basic authentication"),
        *("DB_PASSWORD=${PASSWORD_2}", "PASSWORD=/run/secrets/db1", 'password = f"{user1}-{pin}"'),
        *('password: "https://vault.test/v1/db"', "PASSWORD=getpass2()", "login(password=form1.password)"),
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "https://example.test:8080/a@b",
        "postgres://app:${PASSWORD}@db",
        "task-management-system-for-teams and sk-learn-is-a-library-name",
    ],
)
def test_code_hashes_and_ids_are_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "command",
    [
        "curl -s -u ana:@ https://example.test",
        "curl https://example.test?a=1&b=2 \\\n  --user 'josé:@' --proxy-user=bob:@",
        "cd db && /usr/bin/mysqldump -h db -u root -p@ shop",
        "docker login -u bob -p @ example.test",
        "redis-cli -h cache -a @ ping",
        "sshpass -p '@' ssh box",
        "openssl enc -pass pass:@",
        "CREATE USER bob IDENTIFIED BY '@'; ALTER ROLE ana WITH PASSWORD '@';",
        'tool --token @ --access-token @ --password "@" --api-key @',
    ],
)
def test_a_secret_in_a_command_is_known_by_its_place(command):
    redacted = redact(command.replace("@", "q7Wd2xLp"))
    assert re.sub(r"\[redacted:\w+]", "@", redacted) == command
    assert redact(redacted) == redacted


def test_a_key_in_a_command_keeps_its_own_kind():
    assert redact(f"curl -u bob:ghp_{BODY}") == "curl -u bob:[redacted:token]"


@pytest.mark.parametrize(
    "text",
    [
        *("curl -u user:pass example.test", 'curl -u "bob:$PASSWORD"', "curl -O a && docker run -u 1000:1000 b"),
        *("mysql -u root -p shop", "mysql -p$PASSWORD", "find /var/lib/mysql -print0", "cc -lmysqlclient -pthread"),
        *("docker run --name mysql -p3306:3306 mysql", "docker run --name mongo -p 27017:27017 mongo"),
        *("Give the --token option a value.", "tool --token $TOKEN_2", "tool --token --verbose2", "--token ci2.txt"),
        *("f'--token {token2}'", "tool --eos-token endoftext1", "--api-key config.key2", "用 --token 传入2个v1令牌"),
        *("A row is identified by 'user_id'.", "IDENTIFIED BY '{password}'", '"PASSWORD \'"+password+"\'"'),
    ],
)
def test_commands_and_prose_that_only_look_like_a_login_are_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "eyJ",
        "sk-",
        "://a:",
        "token=",
        "bearer ",
        "PASSWORD=",
        'password="',
        "secret: a",
        "-----BEGIN PRIVATE KEY-----",
        "curl ",
        "curl ; -u a:bcde ",
        "mysql -p ",
        "--token ",
        "PASSWORD ' ",
    ],
)
def test_a_megabyte_of_near_misses_finishes(unit):
    text = unit * (1_000_000 // len(unit))  # A quadratic search would take hours.
    assert redact(text) == text


def test_no_secret_reaches_the_disk_by_any_road(home, transcript):
    secret = "ghp_" + BODY
    call = {"id": "c", "name": "bash", "input": {"env": [{"api_key": BODY}], "command": f"echo {secret}"}}
    with foldmem.open() as memory:
        session = memory.start(f"rotate {secret}")
        session.capture("assistant", secret, tool_calls=[call])
        session.checkpoint(secret)
        memory.pin(secret)
        memory.ingest(transcript({"role": "assistant", "text": "x", "thinking": secret, "note": secret}))
        assert not any(BODY.lower().encode() in file.read_bytes().lower() for file in home.iterdir())


def test_switching_redaction_off_keeps_the_text_and_the_id(monkeypatch, transcript):
    path, found = transcript({"role": "user", "text": "ghp_" + BODY}), []
    for setting in ("on", "off"):
        monkeypatch.setenv("FOLDMEM_REDACT", setting)
        with foldmem.open(namespace=setting) as memory:
            memory.ingest(path)
            found += memory.session().turns()
    assert [turn.text for turn in found] == ["[redacted:token]", "ghp_" + BODY]
    assert found[0].id == found[1].id


PIECES = [
    "https://",
    "ana",
    ":",
    "@",
    "example.com",
    " ",
    "=",
    '"',
    "token",
    "password",
    "api_key",
    "Bearer ",
    "/",
    BODY,
]


@settings(max_examples=1_000)
@given(st.lists(st.sampled_from([*PIECES, *SECRETS[:3], f"https://{BODY}@", "hunter2000"]), max_size=9).map("".join))
def test_redacting_again_leaves_the_marks_whole(text):
    again = redact(redact(text))
    assert again.count("[") == again.count("]") == len(re.findall(r"\[redacted:\w+]", again))
    assert again.count("[") >= redact(text).count("[")


def test_a_redacted_address_stays_as_it_is():
    assert redact(redact(f"https://{BODY}@example.com")) == "https://[redacted:token]@example.com"


@pytest.mark.parametrize("start", ["password=1", "DB_PASSWORD=1", "mysql -p1"])
@pytest.mark.parametrize("letter", ["é", "語", "🙂", "\ud83d"], ids=ascii)
def test_a_secret_that_reaches_a_pattern_s_limit_is_not_cut_inside_a_character(start, letter):
    kept = start.removesuffix("1")
    assert redact(start + letter * 2_000).rstrip(letter) == f"{kept}[redacted:password]"
