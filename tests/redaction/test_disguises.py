"""Secrets as agents really meet them, and code that only looks like one."""

import itertools
import json
import re

import pytest
from secret_samples import samples
from secret_samples_development import DEVELOPMENT

import foldmem
from foldmem.core.turns import Attachment, Message, ToolCall
from foldmem.redaction.standard import redact, redact_message
from foldmem.redaction.strict import redact_strictly

BODY = "Zq7Lm2Xw9Rt4Kp8Vn3Bc6Hd1Jf5Gs0YaQe2Ux7Wi"
TOKEN = "ghp_" + BODY[:36]
LINE = BODY + BODY[:24]
BEGIN, END = (f"-----{edge} RSA PRIVATE {'KEY'}-----" for edge in ("BEGIN", "END"))


def masked(text):
    return re.sub(r"\[redacted:\w+]", "§", text)


def test_generated_samples_are_caught_at_both_levels():
    some = list(itertools.islice(samples(DEVELOPMENT), 0, None, 23))
    assert sum(sample.leaks_from(redact(sample.text)) for sample in some) <= len(some) / 200
    assert [sample.text for sample in some if sample.leaks_from(redact_strictly(sample.text))] == []


@pytest.mark.parametrize(
    "form",
    [
        "{n:6}→{line}",
        "{n:05}| {line}",
        "-{line}",
        "+# {line}",
        '  "{line}\\n" +',
        "keys/a.pem:{n}:{line}",
        "\x1b[31m{line}",
    ],
)
@pytest.mark.parametrize("lines", [slice(None), slice(None, -1), slice(1, None)], ids=["whole", "head", "tail"])
def test_a_private_key_goes_whatever_its_lines_start_with(form, lines):
    key = [BEGIN, LINE, LINE[::-1], BODY[:20] + "==", END][lines]
    text = "\n".join(form.format(n=number, line=line) for number, line in enumerate(key, 1))
    redacted = redact(f"before\n{text}\nafter", keep_lines=True)
    assert (redacted.count("[redacted:private_key]"), redacted.count("\n")) == (1, len(key) + 1)
    assert re.search("[A-Za-z0-9]{12}", redacted) is None
    assert redacted.startswith("before\n")
    assert redacted.endswith("\nafter")


def test_a_certificate_beside_a_key_stays():
    certificate = f"-----BEGIN CERTIFICATE-----\n{LINE}\n-----END CERTIFICATE-----"
    text = f"{certificate}\n§\n{certificate}"
    assert masked(redact(text.replace("§", f"{BEGIN}\n{LINE}\n{END}"))) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"\x1b[32m{TOKEN}\x1b[0m ok", "\x1b[32m§\x1b[0m ok"),
        (f"\x1b[01;31m\x1b[Kghp_\x1b[m\x1b[K{TOKEN[4:]} ok", "\x1b[01;31m\x1b[K§ ok"),
        (f"\\u001b[1m{TOKEN}\\u001b[0m", "\\u001b[1m§\\u001b[0m"),
        (f"next=%2Fa%3Fapi_key%3D{BODY}%26b%3D1", "next=%2Fa%3Fapi_key%3D§%26b%3D1"),
        (f"{{&quot;secret&quot;: &quot;{BODY}&quot;}}", "{&quot;secret&quot;: &quot;§&quot;}"),
        (f'"{{\\"token\\":\\"{BODY[:20]}\\/{BODY[20:]}\\"}}"', '"{\\"token\\":\\"§\\"}"'),
        ('{"password": "p@ss w0rd!"} password: hunter2', '{"password": "§"} password: §'),
        (f"密码 password: {BODY[:12]}请保存", "密码 password: §请保存"),
    ],
)
def test_only_the_secret_goes_from_among_codes_and_escapes(text, expected):
    assert masked(redact(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Server=db;Password=§;Encrypt=true",
        "https://example.test/a?sv=1&sig=§&b=2",
        "Set-Cookie: sid=§; Path=/; HttpOnly",
        "Cookie: theme=dark; sid=§; lang=en",
        "    12→  - name: API_TOKEN\n    13→    value: §\n",
        "| Secret access key | § |",
        "connect(api_key=§, region=eu)",
        'key = SecretStr("x"); api_key = SecretStr("§")',
        "AZURE_DEVOPS_PAT=§",
        "AZURE_STORAGE_KEY=§ SSH_KEY=§ CLIENT_TOKEN=§ PASS=§",
        '<token type="bearer">§</token>',
        "https://hooks.slack.com/services/§",
    ],
)
def test_a_named_secret_goes_and_the_fields_around_it_stay(text):
    redacted = redact(text.replace("§", BODY))
    assert masked(redacted) == text
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "function derive(password: Uint8Array, salt: Uint8Array) {",
        "def sign(private_key: Ed25519PrivateKey) -> bytes:",
        "    private_key: PKCS7PrivateKeyTypes,",
        "pub secret_key: Secp256k1SecretKey,",
        "  password: Argon2Params",
        "secret: &Sm4Cipher128Context,",
        'headers = {"X-aws-ec2-metadata-token": imdsv2_session_token}',
        "token = s3_continuation_token",
        "api_key = self.config.openai_v2_client",
        'password = cleaned_data["password1"]',
        "--- PASS: TestCheckpointStruct2 (0.00s)",
        f'"next_page_token": "{BODY}", "cache_key": "{BODY}", "publicKey": "{BODY}", "key": "{BODY}"',
        f"secret_id = {BODY}; password_hash: {BODY}; api_key_sha256={BODY}",
        "Fix the token 9fceb02d0ae598e95dc970b74767f19372d61af8 broke",
        'CHALLENGE_PASSWORD = ObjectIdentifier("1.2.840.113549.1.9.7")',
        "postgres://user:password@db",
        '{"password": "Must have 8 characters"}; pwd = cwd2_resolved',
        "login('github', 'callback'); FromCredentials('one:model-5', 'other:model-6')",
        f'FIRST = "{BEGIN}"\nLAST = "{END}"\ndef parse_the_private_key_file(): ...',
        "PWD=/home/ana/v2/shop OLDPWD=/tmp/build2",
        "password: 请输入8位以上的密码",
        "Cookie: theme=dark; lang=en-GB",
    ],
)
def test_code_and_harmless_values_stay(text):
    assert redact(text) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_attachment_is_redacted_and_keeps_its_encoding(encoding):
    attachment = Attachment("application/octet-stream", f"café\r\n{TOKEN}\r\n".encode(encoding))
    [redacted] = redact_message(Message("user", "see", attachments=(attachment,))).attachments
    assert redacted.data == "café\r\n[redacted:token]\r\n".encode(encoding)


@pytest.mark.parametrize("start", [b"\x89PNG\r\n\x1a\n\0", b"%PDF-1.4\n"])
def test_an_image_or_a_pdf_is_not_changed(start):
    message = Message("user", "see", attachments=(Attachment("image/png", start + TOKEN.encode()),))
    assert redact_message(message) == message


def test_a_call_s_keys_and_flags_name_their_values():
    given = {"command": ["deploy", "--token", BODY, BODY], "password": "Summer2024Rocks"}
    [call] = redact_message(Message("assistant", "", (ToolCall("c", "run", given),))).tool_calls
    assert json.loads(masked(json.dumps(call.input))) == {"command": ["deploy", "--token", "§", BODY], "password": "§"}


def test_a_field_that_only_has_a_signature_s_name_is_redacted():
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"signature": TOKEN}}
    result = {"function_response": {"name": "sign", "response": {"signature": TOKEN, "ok": True}}}
    with foldmem.open() as memory:
        turns = memory.start().extend([{"role": "assistant", "content": [search]}, {"parts": [result]}])
    assert TOKEN not in repr(turns)
