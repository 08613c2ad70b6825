"""Shapes, contexts and displays that were written after the redaction rules, to see how those do on new ground.

Only their first run measures that: the rules have since learned four of these contexts and one of these shapes. For a
new measure, write a new part.
"""

import json

from secret_samples import PRIVATE, Parts, contexts, each_line, pem

# The last two are of issuers that neither gitleaks nor detect-secrets lists.
TOKENS = """
    ghu_{a36} glagent-{u50} gloas-{h64} xoxs-{d11}-{d11}-{d12}-{h64} shppa_{h32} doo_v1_{h64} EZTK{a54} ico-{a32}
    duffel_live_{u43} fio-u-{u64} pscale_pw_{u43} shippo_live_{h40} sgp_{h16}_{h40} tk-us-{u48} API-{U26} cmVmd{a59}
    4b1d{a38} CLOJARS_{h60} sk-svcacct-{u110} ntn_{d11}{a35} {a6}_{a29}_mmk bkua_{h40} rpa_{a46}"""
ANYWHERE = """Is § still valid?
error: 401 for credential '§'
ana,shop,§,2026-03-01
- [ ] rotate **§**
printf %s §|pbcopy"""
FOR_KEYS = """setx ANTHROPIC_API_KEY "§"
Environment="APP_SECRET=§"
ARG NPM_TOKEN=§
API_SECRET ?= §
const SESSION_SECRET: &str = "§";
static let apiKey = "§"
NSString *accessToken = @"§";
config.secret_key_base = '§'
Stripe.api_key = "§"
headers['Authorization'] = 'Bearer §'
X-Amz-Security-Token: §
x-goog-api-key:§
fetch("https://example.test/v2/a?q=1&apikey=§")
gh secret set DEPLOY_TOKEN --body "§"
terraform apply -var="do_token=§"
vault kv put kv/shop api_key=§
[default]\\nsession_token = §
'OPTIONS': {'ACCESS_KEY': '§'},
AppSecret:    "§",
<wsse:Token>§</wsse:Token>
level=debug msg=login api_token=§ user=ana
Client secret: §
"hmacKey" : "§"
{"Name": "DB_SECRET", "Value": "§"}"""
FOR_PASSWORDS = """export REDIS_PASSWORD=§
GF_SECURITY_ADMIN_PASSWORD: "§"
db.passwd = §
ssl_key_passphrase = '§'
'PASSWORD': '§',
Password:   "§",
storePassword '§'
<Passphrase>§</Passphrase>
DRIVER={ODBC};SERVER=db;UID=ana;PWD=§
rediss://default:§@cache.example.test:6380/0
ftp://ana:§@files.example.test
mysqldump --user=ana --password=§ shop
az login --service-principal -u ana -p §
ldapsearch -x -D cn=admin -w §
mongosh -u ana -p § shop
CREATE LOGIN ana WITH PASSWORD = '§';
cy.get('#password').type('§')
username=ana&password=§
wifi password: §
new NetworkCredential("ana", "§")"""

HELD_OUT = (
    Parts(
        tokens=[*TOKENS.split(), pem(f"SSH2 ENCRYPTED {PRIVATE}", 6), pem(f"EC {PRIVATE}", 1)],
        keys=["{a16}", "{a40}", "{h48}", "{l40}", "{u64}", "{b32}", "{h16}:{h32}", "live_{u40}", "{U5}-{U5}-{U5}-{U5}"],
        passwords=["{a10}", "{s20}", "{l14}", "{b24}", "{w1}{d3}", "{w2}@{d2}", "{w1}-{w1}-{d2}"],
        anywhere=contexts(ANYWHERE),
        for_keys=contexts(FOR_KEYS),
        for_passwords=contexts(FOR_PASSWORDS),
        displays={
            "bat": each_line("\x1b[38;5;238m{:4}\x1b[0m \x1b[38;5;238m│\x1b[0m {}"),
            "git blame": each_line("3fa9c1d2 (Ana 2026-03-01 {:3}) {}"),
            "a block comment": each_line(" * {1}"),
            "a shell's trace": each_line("++ {1}"),
            "Python's repr": repr,
            "Go's JSON": lambda text: json.dumps(text).replace("<", "\\u003c").replace(">", "\\u003e"),
        },
    ),
)
