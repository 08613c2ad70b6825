"""Made-up secrets, and the places where they turn up, for measuring redaction.

A sample is one shape in one context, seen through one display. Every secret is random and is put together when this
runs, so the repository holds none. `secret_samples_held_out` has more of each, which the rules were not written on.
"""

import html
import json
import random
import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "s": string.ascii_letters + string.digits + "!#%*+-_",
    "U": string.ascii_uppercase + "234567",
    "u": string.ascii_letters + string.digits + "_-",
    "w": ("Maple", "Harbor", "Tiger", "Velvet", "Summer", "Copper", "Falcon", "Meadow"),
}
LEAK_LENGTH = 8  # A secret has leaked if this many of its random characters in a row are left.


class Parts(NamedTuple):
    """What samples are made of. In a shape, `{a36}` is 36 draws from alphabet `a`. In a context, `§` is the secret."""

    tokens: list[str]  # Shapes that their form gives away.
    keys: list[str]  # Shapes that only a name gives away.
    passwords: list[str]
    anywhere: list[str]  # Contexts that say nothing, for tokens.
    for_keys: list[str]  # Contexts for tokens and keys.
    for_passwords: list[str]
    displays: dict[str, Callable[[str], str]]


class Sample(NamedTuple):
    shape: str
    context: str
    display: str
    text: str
    random_parts: list[str]

    def leaks_from(self, redacted: str) -> bool:
        for part in self.random_parts:
            length = min(LEAK_LENGTH, len(part))
            if any(part[start : start + length] in redacted for start in range(len(part) - length + 1)):
                return True
        return False


def each_line(form: str) -> Callable[[str], str]:
    def display(text: str) -> str:
        return "\n".join(form.format(number, line) for number, line in enumerate(text.split("\n"), 8))

    return display


def coloured(text: str) -> str:
    """Colour each name and sign, as a syntax highlighter does."""
    return re.sub(r"""[^\s"'=:]+|[=:]""", lambda piece: f"\x1b[38;5;81m{piece[0]}\x1b[0m", text)


def pem(label: str, lines: int, headers: str = "") -> str:
    return f"-----BEGIN {label}-----\n{headers}" + "{b64}\n" * lines + f"{{b20}}==\n-----END {label}-----"


PRIVATE = "PRIVATE KEY"
TOKENS = """
    ghp_{a36} gho_{a36} github_pat_{a22}_{a59} glpat-{u20} glrt-{u20} glptt-{h40} sk-ant-api03-{u93}AA sk-proj-{u120}
    sk-{a48} sk_live_{a24} rk_prod_{a40} whsec_{a32} AIza{u35} ya29.{u90} GOCSPX-{u28} AKIA{U16} ASIA{U16} hf_{a34}
    xoxb-{d12}-{d12}-{a24} xoxp-{d11}-{d11}-{d12}-{h32} xapp-1-{U11}-{d13}-{h64} npm_{a36} pypi-AgEIcHlwaS5vcmc{u90}
    SG.{u22}.{u43} hvs.{u95} dp.pt.{a43} dapi{h32} dop_v1_{h64} shpat_{h32} SK{h32} {h32}-us14 {d10}:AA{u33}
    M{a23}.{u6}.{u38} {a14}.atlasv1.{a67} eyJ{u33}.eyJ{u60}.{u43} glc_{b80}= glsa_{a32}_{h8} lin_api_{a40} pul-{h40}
    PMAK-{h24}-{h34} pscale_tkn_{u43} sq0csp-{u43} sntryu_{h64} ATATT3{u186} AKCp{a69} {a3}8Q~{u34} fm2_{b120}
    AGE-SECRET-KEY-1{U58} sha256~{u43} rubygems_{h48} xkeysib-{h64}-{a16} NRAK-{U27} ops_eyJ{b260} HRKU-AA{u58}"""
ANYWHERE = """§
use § for now
Try it with §.
x = connect("§")
| staging | § |
https://example.test/hook/§?a=1
echo '§' > out
密钥是§。"""
FOR_KEYS = """API_KEY=§
export STRIPE_SECRET="§"
SECRET_KEY_BASE=§
SERVICE_TOKEN=§
{"SecretAccessKey": "§"}
{'clientSecret': '§', 'scope': 'all'}
api_key          = "§"
aws_secret_access_key = §
  access_token: §
const apiKey: string = "§";
authToken := "§"
'secret' => '§',
os.environ["ACME_API_KEY"] = "§"
key = os.getenv("ACME_API_KEY", "§")
process.env.API_TOKEN || '§'
client.setApiKey("§")
deploy --api-key § --region eu
deploy --client-secret=§
["run", "--token", "§"]
curl -H "X-Api-Key: §" example.test
Authorization: Bearer §
Authorization: Token §
PRIVATE-TOKEN: §
Cookie: theme=dark; session=§
Set-Cookie: sid=§; Path=/; HttpOnly
https://example.test/v1?access_token=§&page=2
AccountName=shop;AccountKey=§;EndpointSuffix=example.test
<apiKey>§</apiKey>
<add key="ClientSecret" value="§" />
**API key:** §
The access token is `§`.
ENV ACME_TOKEN §
//registry.example.test/:_authToken=§
- name: API_TOKEN\\n  value: §
secret_key: >-\\n  §"""
FOR_PASSWORDS = """DB_PASSWORD=§
PGPASSWORD='§' psql shop
MYSQL_PWD=§
SMTP_PASS="§"
password                = "§"
  password: §
spring.datasource.password=§
{"user": "ana", "passwd": "§"}
connect(user="ana", password="§")
define('DB_PASSWORD', '§');
<password>§</password>
<key>Password</key>\\n<string>§</string>
Server=db;User Id=sa;Password=§;Encrypt=true
host=db user=ana password=§ dbname=shop
jdbc:mysql://db/shop?user=ana&password=§&ssl=true
postgres://ana:§@db.example.test/shop
ana:§@tcp(db:3306)/shop
mysql -u root -p§ shop
curl -u ana:§ example.test
docker login -u ana -p § example.test
tool --password § --verbose
keytool -storepass § -list
CREATE USER ana IDENTIFIED BY '§';
machine example.test login ana password §
The admin password is §
**Password:** `§`"""


def contexts(lines: str) -> list[str]:
    return lines.replace("\\n", "\0").replace("\n", "\1").replace("\0", "\n").split("\1")


DEVELOPMENT = Parts(
    tokens=[
        *TOKENS.split(),
        pem(f"RSA {PRIVATE}", 6),
        pem(f"OPENSSH {PRIVATE}", 4),
        pem(f"EC {PRIVATE}", 2, "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n"),
        pem(PRIVATE, 4).rpartition("\n")[0],
    ],
    keys=["{a32}", "{h32}", "{h64}", "{b40}", "{b43}=", "{u43}", "{l24}", "{h8}-{h4}-{h4}-{h4}-{h12}"],
    passwords=["{a12}", "{a24}", "{s16}", "{h16}", "{w2}{d2}", "{w1}{d4}!", "{w1}.{a10}"],
    anywhere=contexts(ANYWHERE),
    for_keys=contexts(FOR_KEYS),
    for_passwords=contexts(FOR_PASSWORDS),
    displays={
        "plain": str,
        "Claude Code's line numbers": each_line("{:6}→{}"),
        "opencode's line numbers": each_line("{:05}| {}"),
        "a diff's removals": each_line("-{1}"),
        "comments": each_line("# {1}"),
        "colour codes": coloured,
        "a JSON string": json.dumps,
        "HTML": html.escape,
    },
)


def samples(parts: Parts, seed: int = 0) -> Iterator[Sample]:
    """Yield every shape in every context that suits it, through every display, each with a secret of its own."""
    draws = random.Random(seed)
    one_line_tokens = [shape for shape in parts.tokens if "\n" not in shape]
    groups = (
        (parts.tokens, parts.anywhere),
        (one_line_tokens + parts.keys, parts.for_keys),
        (parts.passwords, parts.for_passwords),
    )
    for shapes, suitable_contexts in groups:
        for shape in shapes:
            for context in suitable_contexts:
                for name, display in parts.displays.items():
                    secret, random_parts = made_up(shape, draws)
                    yield Sample(shape, context, name, display(context.replace("§", secret)), random_parts)


def made_up(shape: str, draws: random.Random) -> tuple[str, list[str]]:
    """Return a secret of this shape, and those of its parts that must not be left."""
    parts = []

    def draw(field: re.Match[str]) -> str:
        parts.append("".join(draws.choices(ALPHABETS[field[1]], k=int(field[2]))))
        return parts[-1]

    secret = re.sub(r"\{(\w)(\d+)\}", draw, shape)
    return secret, [part for part in parts if len(part) >= LEAK_LENGTH] or [secret]
