"""The shapes of the keys and tokens that start with their issuer's prefix.

Prefixes, alphabets and lengths are those that gitleaks 8 and detect-secrets 1.5 list, with some newer issuers'. Most
lengths here are lower bounds, since issuers lengthen their tokens and output cuts them short.
"""

_ALNUM = "[A-Za-z0-9]"
_HEX = "[0-9a-fA-F]"
_BASE64 = "[A-Za-z0-9+/]"
_URL_SAFE = r"[\w-]"
_NOT_WORDS = r"(?=[a-z_-]{0,100}+[A-Z0-9])"  # For a prefix that also starts names, as in sk-learn-is-a-library.
_WHOLE = r"(?![\w+/=-])"  # For a prefix that base64 has by chance.

# Each is: prefixes of three characters or more, which spaces separate, and the pattern of what follows one.
# All of that is the secret, unless the pattern has a group named `secret`.
Shape = tuple[str, str]

_API_KEYS: tuple[Shape, ...] = (
    ("sk-ant- sk-proj- sk-or- sk-svcacct- sk-admin- sk-lf-", _URL_SAFE + "{20,}"),  # Anthropic, OpenAI and others
    ("sk-", rf"{_NOT_WORDS} [\w-]{{0,100}}? {_ALNUM}{{20}} [\w-]*"),
    ("sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", r"\w{16,}"),  # Stripe
    ("sk_", _HEX + "{40,}"),  # ElevenLabs
    ("whsec_", r"[\w+/]{24,} =*"),  # A webhook's signing secret
    ("AIza AQVN", _URL_SAFE + "{30,}"),  # Google, Yandex
    ("GOCSPX-", _URL_SAFE + "{20,}"),  # A Google OAuth client
    ("gsk_ xai- pplx- r8_ hf_ api_org_ csk-", _ALNUM + "{30,}"),  # Groq, xAI, Perplexity, Replicate, Hugging Face
    ("lin_api_ ntn_ pnu_ ico- p8e-", _ALNUM + "{30,}"),  # Linear, Notion, Prefect, Infracost, Adobe
    ("secret_", _ALNUM + "{43}" + _WHOLE),  # Notion's older keys
    ("shpat_ shpss_ shpca_ shppa_", _ALNUM + "{30,}"),  # Shopify
    ("dop_v1_ doo_v1_ dor_v1_ sbp_", _ALNUM + "{30,}"),  # DigitalOcean, Supabase
    ("nvapi- tvly- pcsk_ sb_secret_", _NOT_WORDS + _URL_SAFE + "{30,}"),  # NVIDIA, Tavily, Pinecone, Supabase
    ("re_", _NOT_WORDS + _ALNUM + "{8} _" + _ALNUM + "{24}" + _WHOLE),  # Resend
    ("rnd_ napi_", _NOT_WORDS + _ALNUM + "{28,}"),  # Render, Neon
    ("lsv2_pt_ lsv2_sk_", r"\w{32,}"),  # LangSmith
    ("AGE-SECRET-KEY-1", r"\w{50,}"),
    ("SG.", r"[\w-]{22} \. [\w-]{43}"),  # SendGrid
    ("xkeysib- PMAK-", _HEX + r"{24,} - \w{16,}"),  # Brevo, Postman
    ("key-", _HEX + "{32}" + _WHOLE),  # Mailgun
    (" ".join(f"SK{digit}" for digit in "0123456789abcdefABCDEF"), _HEX + "{31}" + _WHOLE),  # Twilio
    ("4b1d", "(?=[a-z0-9]*+[A-Z])" + _ALNUM + "{38}" + _WHOLE),  # ClickHouse. A commit's hash has no capital.
    ("LTAI", _ALNUM + "{20}" + _WHOLE),  # Alibaba
    ("AKCp cmVmd EZAK EZTK", _ALNUM + "{54,}" + _WHOLE),  # Artifactory, EasyPost
    ("ABSK", _BASE64 + "{109,} =*"),  # Amazon Bedrock
    ("bedrock-api-key-", _BASE64 + "{28,} =*"),
    ("API-", "[A-Z0-9]{26}" + _WHOLE),  # Octopus Deploy
    ("NRAK- NRII- NRJS-", "[A-Za-z0-9-]{19,}"),  # New Relic
    ("FLWSECK_TEST- FLWSECK-", r"\w{12,} (?:-X)?"),  # Flutterwave
    ("duffel_test_ duffel_live_ fio-u- dnkey-", _NOT_WORDS + r"[\w=-]{43,}"),  # Duffel, Frame.io, Defined Networking
    ("shippo_live_ shippo_test_ rubygems_ pul- sntryu_ s-s4t2ud- s-s4t2af-", _HEX + "{40,}"),
    ("sq0atp- sq0csp-", _URL_SAFE + "{22,}"),  # Square
    ("EAAA", _URL_SAFE + "{60}" + _WHOLE),
    ("v1.0-", _HEX + "{24} -" + _HEX + "{100,}"),  # Cloudflare's origin CA
    ("eyJrIjoi", _ALNUM + "{70,} =*"),  # Grafana
    ("A3-", r"[A-Z0-9]{6} (?: - [A-Z0-9]{5,11} ){4,5}"),  # 1Password
)

_WEBHOOKS = """
    hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ webhook.office.com/webhookb2/
    discord.com/api/webhooks/ discordapp.com/api/webhooks/"""

_TOKENS: tuple[Shape, ...] = (
    ("ghp_ gho_ ghu_ ghs_ ghr_ npm_", _ALNUM + "{30,}"),  # GitHub, npm
    ("github_pat_", r"\w{30,}"),
    (
        "glpat- glrt- gldt- glft- glcbt- glffct- glimt- glagent- gloas- glptt- glsoat- GR1348941",  # GitLab
        r"[\w-]{20,} (?: (?:\.[0-9a-z]{2})? \.[0-9a-z]{9}\b )?",
    ),
    ("pypi-Ag", _URL_SAFE + "{40,}"),
    ("dckr_pat_ dckr_oat_", _URL_SAFE + "{20,}"),  # Docker Hub
    ("xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", _URL_SAFE + "{10,}"),  # Slack
    ("ya29.", r"[\w.-]{30,}"),  # Google OAuth
    ("1//0", _URL_SAFE + "{40,}" + _WHOLE),
    ("hvs. hvb. hvr.", r"(?=[A-Za-z_-]{0,100}+\d|[\w-]{60}) [\w-]{24,}"),  # Vault
    ("ops_eyJ sntrys_eyJ glc_ fm1a_ fm1r_ fm2_", r"(?![a-z_/]{32}) [\w+/=]{32,}"),  # 1Password, Sentry, Grafana, Fly.io
    ("glsa_", _ALNUM + "{32} _" + _HEX + "{8}"),  # Grafana
    ("fo1_ tk-us- sha256~ HRKU- figd_", _NOT_WORDS + _URL_SAFE + "{36,}"),  # Fly.io, Scalingo, OpenShift, Heroku, Figma
    ("ATATT3 ATCTT3", r"[\w=-]{100,}"),  # Atlassian
    ("pscale_tkn_ pscale_oauth_ pscale_pw_ tfp_", _NOT_WORDS + r"[\w=.-]{31,} [\w=-]"),  # PlanetScale, Typeform
    ("dapi", _HEX + r"{32} (?:-\d)? \b"),  # Databricks
    ("dp.pt. dp.st. dp.sa. dp.ct.", r"(?:[\w-]{1,35}\.)?" + _ALNUM + "{40,}"),  # Doppler
    ("dt0c01.", _ALNUM + r"{24} \." + _ALNUM + "{64}"),  # Dynatrace
    ("CLOJARS_ rdme_", _ALNUM + "{60,}"),  # Clojars, ReadMe
    ("squ_ sqp_ sqa_ nfp_", _ALNUM + "{36,}"),  # SonarQube, Netlify
    ("sgp_", r"(?:\w{5,16}_)?" + _HEX + "{40}"),  # Sourcegraph
    ("sm_aat_ sm_pat_ sm_sat_", _NOT_WORDS + _ALNUM + "{16,}"),  # SettleMint
    ("EAAM EAAC", _ALNUM + "{100,}" + _WHOLE),  # Facebook
    ("sl.", _URL_SAFE + "{130,}"),  # Dropbox
    ("pat", _ALNUM + r"{14} \." + _HEX + "{64}"),  # Airtable
    ("pat. sat.", r"[\w-]{22} \. \w{24} \. \w{20}"),  # Harness
    (_WEBHOOKS, r"(?P<secret> [\w/@-]{24,} )"),
    ("tskey-", r"[a-z]+ - \w{8,} - \w{20,}"),  # Tailscale
)

# A PEM file that was encoded once more, as Kubernetes does. These are "-----BEGIN " and the start of each label.
_ENCODED_PEM = " ".join(f"LS0tLS1CRUdJTiB{label}" for label in ("QUklWQVRF", "SU0EgUFJJ", "FQyBQUklW", "PUEVOU1NI"))

SHAPES_BY_KIND: dict[str, tuple[Shape, ...]] = {
    "api_key": _API_KEYS,
    "token": _TOKENS,
    "aws_key": (("AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16} \b"), ("A3T", r"[A-Z0-9]{17} \b")),
    "jwt": (("eyJ", r"[\w-]{10,}+ \. [\w-]{8,}+ \. [\w-]*"), ("ZXlKaGJHY2lPaU ZXlKMGVYQWlPaU", _BASE64 + "{40,} =*")),
    "private_key": ((_ENCODED_PEM, _BASE64 + "{40,} =*"),),
}
