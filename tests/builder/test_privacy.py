import re
import subprocess
from pathlib import Path

import pytest

from foldmem.builder import privacy
from foldmem.builder.clean import clean_text
from foldmem.builder.private_files import private_kind

SECRETS = r"""api_key: @
  password: @ # prod
token = '@'
connect(password="@")
{'X-Api-Key': '@'}
"NOTION_KEY": "@",
"DB_PWD": "@"
"Authorization": "Bearer @"
"Cookie": "@"
"os.environ[\"X_TOKEN\"] = \"@\"\n"
["--access-token", "@"]
tool --secret=@ --token @
<password>@</password>
<add key="ApiKey" value="@"/>
Server=x;Password=@;
https://example.com/mcp?key=@&a=1
https://@@example.com/repo
curl -u admin:@ https://example.com
mysql -h db -p@
The staging password is @.
**Token:** `@`
curl -H "Authorization: Basic @" -H "Authorization: ApiKey @" -H "X-Auth: @"
curl -u ana:@ --proxy-user bob:@ -b sid=@ https://example.com
http -a bob:@ example.com
sshpass -p @ ssh box
docker login -u bob -p @ example.com
redis-cli -h cache -a @ ping
aws configure set aws_secret_access_key @
openssl enc -pass pass:@
ENV DB_PASSWORD @
API_KEY_PROD=@ SECRET_KEY_BASE=@ DBPASS=@ run
echo ${API_KEY:-@}
ConvertTo-SecureString "@" -AsPlainText
CREATE USER bob WITH PASSWORD '@';
machine example.com login bob password @
db:5432:shop:bob:@
{"name": "API_KEY", "value": "@"}
os.getenv("DB_PASSWORD", "@")
PASSWORD: str = "@"
get(url, auth=("bob", "@"))
https://example.com/a?X-Amz-Signature=@&b=1"""
HARMLESS = """const password = req.body.password, token = getToken(); login({apiKey: config.apiKey, secret: string})
AUTH_TOKEN=args.token
Client(api_key=api_key, token=oauth2_token)
    password: SecretStr
max_tokens: 4000
{"key": "python3-version", "password": "Enter a password"}
bearer_token_env_var = "MY_TOKEN"
API_KEY=sk-...
The password is stored in the vault.
model: ~openai/gpt-latest
https://example.com/users/ana/home/page
GET /home/feed, [Home](/home/index.html), import a from '@/home/Page', <a href="/home/feed">
The password is base64-encoded.
CACHE_KEY = "v2-user-list"; EOS_TOKEN = "endoftext"
first_pass: enabled
existingSecret: "postgres-auth"
API_KEY=op://vault/item/key
private_key: keys/id_ed25519
credentials: "gcp-sa-2024.json"
: ${DB_PASSWORD:?missing}
curl -H "Authorization: Bearer $TOKEN" -u user:password; docker run -p 8080:80 a
Authorization: Bearer authentication
fields = ["password", "username"]; {"key": "utf8ToBase64Url", "pass": "always"}
PASSWORD=getpass()
password = entered
fe80:5432:ab:cd"""
HOMES = r"""%2Fhome%2Fana%2Fx
C%3A%5CUsers%5CAna%20Lima%5Cx
file:///c%3A/Users/ana/x
C:\Users/ana\x
\Users\ana\x
C:\\\\Users\\\\ana\\\\x
"C:\Users\Ana Lima"
/Users/Ana Lima/x
/System/Volumes/Data/Users/ana
/export/home/ana
vscode://file/Users/ana/x
\u002fhome\u002fana
${DIR:-/home/ana}
~/.claude/projects/-Users-ana-shop
docker run -v/home/ana/x:/x
file://localhost/Users/ana/x
/home2/ana/x
/home/bob@ana.example/x
/local/home/ana/x
/Volumes/Macintosh HD/Users/ana/x
\\box\Users\ana\x
//wsl.localhost/Ubuntu/home/ana/x
/host_mnt/c/Users/ana/x
C:\Users\O'Lima\x
路径是/home/ana/x"""
SAID = '{"type": "user", "sessionId": "s", "message": "Hi"}'


@pytest.mark.parametrize("line", [*SECRETS.splitlines(), "private_key: |\n  @", '"--token",\n  "@"'])
def test_a_secret_is_known_by_what_stands_before_it(line):
    value = "q7Wd2xLp" * 2 if "//@" in line else "q7Wd2xLp"
    line = re.sub("(?<!@)@", value, line)
    assert re.sub(r"\[redacted:\w+]", "§", privacy.scrub(line)) == line.replace(value, "§")
    assert [what for _, what in privacy.findings(line.encode())] == ["a secret"]
    assert list(privacy.findings(privacy.scrub(line).encode())) == []


@pytest.mark.parametrize("line", HARMLESS.splitlines())
def test_code_and_prose_about_secrets_are_left(line):
    assert privacy.scrub(line) == line


@pytest.mark.parametrize("line", HOMES.splitlines())
def test_a_home_path_is_known_however_it_is_written(line):
    clean = privacy.scrub(line)
    assert ("~" in clean, "ana" in clean.lower(), "Lima" in clean) == (True, False, False)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("file:///home/ana.b/x, /Users/ana.", "file://~/x, ~."),
        (r'"C:\\Users\\ana\\x" "a\n/home/ana/y" "\/home\/ana"', r'"~\\x" "a\n~/y" "~"'),
        (r"/mnt/c/Users/Ana Lima/x /c/Users/ana \\wsl$\Ubuntu\home\ana\x", r"~/x ~ ~\x"),
        ("PATH=/root/bin:/home/josé/bin", "PATH=~/bin:~/bin"),
        ('DB_PASSWORD=my_word password="#1!word"', 'DB_PASSWORD=[redacted:secret] password="[redacted:password]"'),
        ('token: "run with API_KEY=swordfish"', 'token: "run with API_KEY=[redacted:secret]"'),
        ("POSTGRES_PASSWORD: swordfish", "POSTGRES_PASSWORD: [redacted:secret]"),
        ('["--token", "swordfish"]', '["--token", "[redacted:secret]"]'),
        pytest.param("\\" * 100_000, None, id="a long run of backslashes"),
        ("src/home/page ./home/a /Users/Shared/x /home/$USER C:\\Users\\Public", None),
        ('API_KEY=$API_KEY SECRET="your-secret" "api_key": "OPENAI_KEY" API_KEY=os.getenv("K") password: string', None),
    ],
)
def test_what_is_scrubbed_and_what_is_left(text, clean):
    assert privacy.scrub(text) == (clean or text)
    assert list(privacy.findings((clean or text).encode())) == []


@pytest.mark.parametrize(
    ("file", "text", "value"),
    [
        ("app.ini", "[db]\r\npassword = §\r\nuser = bob\r\n", "correct horse"),
        ("app.ini", "password = § # prod", "a1b2c3d4;x&(y)"),
        ("app.cfg", "token = §", "abcdefghijklmnopqrst"),
        ("app.properties", "db.password=§", "my.word"),
        ("app.yaml", "jwt:\n  client_secret: §\n  password: !Ref Db\n  secretName: db", "SwordFish"),
        ("compose.yml", "environment:\n  - DB_PASSWORD=§", "a&b,2"),
        ("go.sh", "export DB_PASSWORD=§", "abc"),
        ("pod.yaml", "- name: DB_PASSWORD\n  value: §", "swordfish"),
        ("a.yaml", "kind: Secret\ndata:\n  url: §\n  b: ${B}\n---\nkind: ConfigMap\ndata:\n  url: open", "cG9zdGdy"),
        ("cluster.yaml", "user:\n  client-key-data: §", "LS0tQk1" * 400 + "=="),
        ("docker.json", '{"auths": {"example.com": {"auth": "§"}}}', "Ym9iOnN3b3JkZmlzaA=="),
        ("a.json", '{"apiKeys": ["§", "§"], "appKey": "§"}', "q7Wd2xLp9zRt4"),
        ("a.json", '{"password": "§"}', '*q7\\"Wd2xLp'),
        ("a.json", '{"secret": "§"}', "/q7Wd2xLp9zRt4+q7Wd2xLp9zRt4A=="),
        ("a.toml", 'secret = """§"""', "q7Wd2xLp"),
        ("a.py", 'smtp(password="§")', "abcd efgh ijkl mnop"),
        ("a.md", "jdbc:mysql://db/a?user=bob&password=§ or host=db user=bob password=§", "swordfish"),
        ("a.md", "curl example.com \\\n  -u bob:§\nbob:§@tcp(db:3306)/shop", "swordfish"),
        ("a.md", 'curl -H "Cookie: §" example.com', "theme=dark; sid=q7Wd2xLp"),
    ],
    ids=lambda text: text[:20],
)
def test_all_of_a_value_goes_and_nothing_else(file, text, value):
    given = text.replace("§", value)
    clean = privacy.scrub(given, file=file)
    assert re.sub(r"\[redacted:\w+\]", "§", clean) == text
    assert {what for _, what in privacy.findings(given.encode(), file)} == {"a secret"}
    assert (privacy.scrub(clean, file=file), list(privacy.findings(clean.encode(), file))) == (clean, [])


def test_a_default_that_is_removed_leaves_a_script_that_runs():
    script = clean_text("go.sh", 'echo "${API_KEY:-q7Wd2xLp}"', Path("/absent"))
    assert subprocess.check_output(["sh", "-c", script], env={"API_KEY": "k"}, text=True) == "k\n"


def test_a_blueprint_s_value_is_known_by_its_key_or_its_flag():
    given = {"env": {"API_KEY": "swordfish"}, "args": ["--token", "swordfish", "serve"]}
    hidden = "[redacted:secret]"
    assert privacy.scrub_json(given) == {"env": {"API_KEY": hidden}, "args": ["--token", hidden, "serve"]}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_without_its_mark_is_still_read(encoding):
    assert list(privacy.findings("DB_PASSWORD=swordfish".encode(encoding))) == [(1, "a secret")]


def test_a_script_still_works_where_single_quotes_stood():
    script = clean_text(
        "go.sh", "DB_PASSWORD='two w0rds'\necho '/home/ana/a b' $DB_PASSWORD '${HOME}'", Path("/absent")
    )
    said = subprocess.check_output(["sh", "-c", script], env={"HOME": "/h", "DB_PASSWORD": "p"}, text=True)
    assert said == "/h/a b p ${HOME}\n"


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("old.bak", SAID.encode(), "a transcript"),
        ("wide.jsonl", SAID.encode("utf-16"), "a transcript"),
        ("a.json", b'[{"sender": "human", "text": "Hi", "created_at": 1}]', "a transcript"),
        ("latest.md", b"## User\nHi\n## Assistant\nYes\n## User\nSo\n## Assistant\nNo", "a transcript"),
        ("saved.txt", "> Hi\n\n⏺ Yes\n\n⏺ No".encode(), "a transcript"),
        ("examples.md", b"User: Hi\nAssistant: Yes\nUser: So\nAssistant: No", None),
        ("people.json", b'[{"role": "user", "created_at": 1}]', None),
        (".dev.vars", b"", "credentials"),
        ("prod.env.bak", b"", "credentials"),
        ("dotfiles/.pgpass.old", b"", "credentials"),
        ("prod.kubeconfig", b"", "credentials"),
        ("openai_api_key.txt", b"", "credentials"),
        (".env.dist", b"", None),
        (".claude/skills/secrets/SKILL.md", b"", None),
        (".claude/skills/secrets/.env", b"", "credentials"),
    ],
)
def test_which_whole_files_are_private(name, data, kind):
    assert private_kind(name, data) == kind
