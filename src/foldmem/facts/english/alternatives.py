"""Words that stand for each other, and words that exclude each other. The curator finds conflicts by them."""

from foldmem.core.times import MONTHS
from foldmem.recall.periods import WEEKDAYS
from foldmem.recall.stems import stem

# A line is a kind of thing, and then choices of which one usually has only one.
_CHOICES = f"""
database: postgres mysql mariadb sqlite mongodb dynamodb cassandra oracle mssql cockroachdb firestore supabase
cache: redis memcached valkey
queue: rabbitmq kafka sqs nats celery sidekiq pubsub
language: python javascript typescript rust java kotlin ruby php swift scala elixir c++ c#
frontend: react vue angular svelte solid ember jquery htmx
framework: django flask fastapi rails express laravel spring nestjs phoenix
cloud: aws gcp azure heroku vercel netlify digitalocean hetzner cloudflare
ci: jenkins circleci travis buildkite actions teamcity
package: npm yarn pnpm bun pip poetry pipenv uv conda
test: jest mocha vitest jasmine pytest unittest
browser: cypress playwright selenium
bundler: webpack vite rollup esbuild parcel
linter: eslint biome flake8 pylint ruff
tracker: jira linear trello asana
chat: slack discord teams
editor: vim neovim emacs vscode intellij pycharm zed
system: linux windows macos ubuntu debian alpine fedora
phone: iphone android
licence: mit apache gpl agpl bsd
api: rest graphql grpc soap
format: json yaml toml xml csv protobuf
payment: stripe paypal braintree adyen
monitoring: datadog prometheus sentry splunk
indent: tabs spaces
casing: camelcase snake_case pascalcase kebab
merge: squash rebase
zone: utc local
theme: dark light
access: public private
state: enabled disabled
need: optional required mandatory forbidden
length: brief long
effort: manual automatic
status: single married divorced engaged
diet: vegan vegetarian pescatarian meat
place: remote office hybrid
transport: bike car train bus walk
colour: red green blue yellow black white grey purple orange
feeling: like dislike
frequency: hourly daily nightly weekly monthly quarterly yearly
period: minute hour day week month quarter year
ordinal: first second third fourth fifth sixth seventh eighth
style: sass tailwind less
proxy: nginx caddy traefik haproxy
infrastructure: terraform pulumi cloudformation ansible
daytime: morning afternoon evening night
weekday: {" ".join(WEEKDAYS)}
month: {" ".join(MONTHS)}
"""
_SYNONYMS = """
like love enjoy prefer favourite favorite | dislike hate | brief short concise terse | long detailed verbose
manual manually hand | automatic automatically automated | bike cycle bicycle | car drive | remote remotely
live reside settle relocate | limit maximum max cap | answer reply response | job task | require need mandatory
keep retain store | image container | work job employ | child kid | allow permit | study learn
father dad | mother mum mom | docs documentation | frontend ui
"""
KINDS = {
    stem(word): stem(kind)
    for line in _CHOICES.strip().splitlines()
    for kind, _, words in [line.partition(":")]
    for word in words.split()
}
SAME = {
    stem(word): stem(group.split()[0]) for group in _SYNONYMS.replace("\n", "|").split("|") for word in group.split()
}
