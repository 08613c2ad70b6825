"""The shapes, contexts and displays that the redaction rules were written on."""

import html
import json
from urllib.parse import quote

from secret_samples import PRIVATE, Parts, coloured, contexts, each_line, pem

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


COMMON = Parts(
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


MORE_TOKENS = """
    ghs_{a36} gldt-{u20} GR1348941{u20} xoxe-1-{U146} shpss_{h32} dor_v1_{h64} EZAK{a54} LTAI{a20} pnu_{a36} rdme_{l70}
    dt0c01.{U24}.{U64} sq0atp-{u22} fo1_{u43} tfp_{u59} hvb.{u140} pat{a14}.{h64} AQVN{u36} ABSK{b110}== pplx-{a48}
    re_{a8}_{a24} rnd_{a28} napi_{l64}"""
MORE_ANYWHERE = """(§)
INFO  retrying with § after 401
<li>§</li>
values=[§,1]
git clone https://bot:§@example.test/a.git
Here it is:\\n```\\n§\\n```"""
MORE_FOR_KEYS = """$env:OPENAI_API_KEY = "§"
set -gx SENTRY_AUTH_TOKEN §
#define MAPS_API_KEY "§"
private static final String CONSUMER_SECRET = "§";
let signing_key = b"§";
var webhookSecret string = "§"
req.Header.Set("X-Auth-Token", "§")
Ocp-Apim-Subscription-Key: §
> authorization: bearer §
kubectl create secret generic a --from-literal=api-token=§
docker run -e JWT_SECRET=§ shop
java -Dsonar.token=§ -jar a.jar
npm config set //example.test/:_authToken §
refresh_token=§&grant_type=refresh_token
{"auth":{"accessToken":"§","expiresIn":3600}}
{:api-key "§"}
Credentials(access_key='shop', secret_key='§')
variable "api_token" {\\n  default = "§"\\n}
<meta name="api-key" content="§">
<input type="hidden" name="auth_token" value="§">
client_secret\t§
Your new API key is: §
ENCRYPTION_KEY_V2: §
document.cookie = "session=§; path=/\""""
MORE_FOR_PASSWORDS = """POSTGRES_PASSWORD: §
      - MARIADB_ROOT_PASSWORD=§
$dbPassword = '§';
val keystorePassword = "§"
ansible_become_pass: §
requirepass §
Password : §
Data Source=db;Uid=ana;Pwd=§;
mongodb+srv://ana:§@cluster.example.test/shop
amqps://ana:§@mq.example.test:5671
wget --http-password=§ example.test
redis-cli -a § ping
sshpass -p '§' ssh box
helm install db chart --set auth.rootPassword=§
ALTER ROLE ana WITH PASSWORD '§';
<property name="password" value="§"/>
<server username="ana" password="§">
props.put("mail.password", "§");
smtp.login("ana", "§")
htpasswd -b .htpasswd ana §"""

RARER = Parts(
    tokens=[
        *MORE_TOKENS.split(),
        pem(f"PGP {PRIVATE} BLOCK", 8, "Comment: A key of Ana's\n\n"),
        pem(f"ENCRYPTED {PRIVATE}", 5),
        pem(f"DSA {PRIVATE}", 5).partition("\n")[2],
    ],
    keys=["{a20}", "{a64}", "{h40}", "{l32}", "{U32}", "{b86}==", "{u22}", "acme_{a30}", "{a8}.{a32}"],
    passwords=["{a16}", "{l10}", "{s12}", "{u32}", "{w1}_{w1}_{d4}", "{w3}{d1}", "{w1}#{d3}{w1}"],
    anywhere=contexts(MORE_ANYWHERE),
    for_keys=contexts(MORE_FOR_KEYS),
    for_passwords=contexts(MORE_FOR_PASSWORDS),
    displays={
        "cat -n": each_line("{:6}\t{}"),
        "grep -rn": each_line("deploy/prod.conf:{}:{}"),
        "a diff's additions, in colour": each_line("\x1b[32m+\x1b[m\x1b[32m{1}\x1b[m"),
        "a container's log": each_line("web-1  | 2026-03-01T10:00:{:02}Z {}"),
        "a quoted comment, with CRLF": each_line("> // {1}\r"),
        "JSON inside JSON": lambda text: json.dumps(json.dumps(text)),
        "a URL's query": quote,
    },
)

DEVELOPMENT = (COMMON, RARER)
