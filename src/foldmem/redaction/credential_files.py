"""The names of files and folders that hold credentials, as lower-case lines of a .gitignore."""

_ENVIRONMENT_FILES = """
    .env* *.env !.env.example !.env.sample !.env.template !.env.dist *.env.local env.local env.production .dev.vars*"""
_LOGINS_OF_TOOLS = """
    .netrc _netrc netrc .npmrc .pypirc .pgpass pgpass pgpass.conf .htpasswd .git-credentials .s3cfg .boto .my.cnf
    .vault-token .ssh/ .aws/ .azure/ .gnupg/ .kube/ kubeconfig kubeconfig.y*ml *.kubeconfig .docker/ .dockercfg
    .dockerconfigjson"""
_KEYS = "id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx"
_TERRAFORM = "*.tfstate* *.tfvars *.tfvars.json"
_NAMED_FOR_THEIR_SECRETS = """
    .credentials* credentials credentials.json credentials.y*ml credentials.toml !credentials/
    .secrets secrets/ secrets.json secrets.y*ml secrets.toml secrets.txt
    auth.json token.json token.pickle oauth_creds.json google_accounts.json service-account*.json client_secret*.json
    cookies.txt .token token.txt *_token.txt *api?key.txt apikey.txt *password.txt passwords.txt
    .vault?pass* vault?pass.txt"""

CREDENTIAL_FILES = f"{_ENVIRONMENT_FILES} {_LOGINS_OF_TOOLS} {_KEYS} {_TERRAFORM} {_NAMED_FOR_THEIR_SECRETS}"
