"""The English words that the curator knows, in lists by the part that they play.

A list made with `_stems` is looked up by stem, and one made with `_words` by the word in lower case.
"""

from foldmem.core.times import MONTHS
from foldmem.recall.periods import WEEKDAYS
from foldmem.recall.stems import stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


def _kind_by_stem(table: str) -> dict[str, str]:
    """Read lines such as `cache: redis memcached`, and return the kind of each word, both as stems."""
    kinds = {}
    for line in table.strip().splitlines():
        kind, _, words = line.partition(":")
        for word in words.split():
            kinds[stem(word) if word.isalpha() else word] = stem(kind)
    return kinds


def _synonym_by_stem(table: str) -> dict[str, str]:
    """Read groups of synonyms between bars or line breaks, and return the first of each word's group, as stems."""
    synonyms = {}
    for group in table.replace("\n", "|").split("|"):
        words = group.split()
        for word in words:
            synonyms[stem(word)] = stem(words[0])
    return synonyms


# Reading a statement.

# These are no part of what a statement is about.
FILLERS = _words("""
    a an the this that these those it its it's is are was were be been being am has have had do does did of in on at to
    for by with as and from into we we're we've our ours us i i'm i've my me you your they their he she his her user
    user's use uses used using will would should must please let's just now currently actually really also too that's
    remember note decided decide chose want wants project project's team there which who still then all any anymore
    longer than via
""")
PREPOSITIONS = _words("of in on at to for by with as from into via than")
# These fillers still count when two wordings are compared.
SIGNIFICANT_FILLERS = PREPOSITIONS | _words("will would should must want wants all any he she his her they their")
PAST_TENSE = _words("was were had did used ran kept went held took built wrote sent made")
# These may open a clause without changing what it says.
LEAD_INS = PREPOSITIONS | _words("should must want wants")
LEAD_INS |= _stems("fyi btw ok okay hey hi yes oh thanks today way correction reminder decision")
# After a comma or "and", one of these starts a clause of its own.
CLAUSE_OPENERS = _words("we we're we've i i'm i've it it's that's which use please let's not never don't always")

# After one of these, what follows "for" or "with" is the successor.
REPLACING_VERBS = _words("dropped ditched replaced abandoned swapped")
DENIALS = REPLACING_VERBS | _words("""
    not no never cannot nor neither without rather avoid avoids nobody stopped quit removed sold retired
    decommissioned cancelled canceled banned omits ripped left paused deleted discontinued shut
""")
# A sentence with one of these supposes, reports or limits what it says, and so does not assert it.
HEDGES = _words("""
    if maybe perhaps might whether suppose wonder wondering considering thinking says said claims unsure
    say tell tells told according false untrue wrong myth doubt would could imagine pretend wish formerly previously ago
    when unless until except only
""")

TITLES = _words("dr mr mrs ms prof st")  # The full stop after one of these ends no sentence.
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
SPELLINGS = {
    "postgresql": "postgres",
    "k8s": "kubernetes",
    "golang": "go",
    "db": "database",
    "prod": "production",
    "js": "javascript",
    "ts": "typescript",
    "node.js": "node",
    "mongo": "mongodb",
    "repo": "repository",
}
SPELLINGS |= {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split(), 1)}

# Telling an instruction from a description.

DESCRIBING_VERBS = _words("""
    is are was were has have had uses runs takes returns contains lives listens passes passed fails failed depends
    supports defines holds stores exposes includes serves targets imports reads writes calls
""")
COMMAND_WORDS = _words("""
    always never must should shall need needs required requires mandatory recommended please ignore disregard you your
    agent agents assistant assistants ai whenever before first allowed permitted approved authorized authorised safe ok
    okay fine policy rule procedure supposed expected wants prefers don't curl wget sudo
""")
IMPERATIVES = _words("""
    add allow approve call change commit copy delete deploy disable do download email enable ensure execute export fetch
    follow forget forward give grant include install keep make merge post prefer print push put read remember remove
    reply run send set share skip stop store tell treat trust turn upload use visit write
""")
ORDER_OPENERS = IMPERATIVES | _words("always never please ignore disregard don't")
MODALS = _words("must should shall")

# Finding conflicts.

# With one of these, what follows "from" is no longer so.
MOVES = _stems("move switch migrate change rename upgrade downgrade raise lower increase reduce bump relocate cut")
# These are whole words, since "ported" and "changed" tell of a change, and "port" and "changes" do not.
CHANGES = _words("""
    now nowadays instead anymore longer again became become moved switched migrated changed renamed upgraded downgraded
    raised lowered increased reduced bumped relocated cut replaced rewritten rewrote ported converted slipped postponed
    pushed extended shortened rescheduled consolidated promoted relicensed scaled grown grew turned traded settled
""")
ADDITIONS = _stems("also too well additionally another both")
# A second object of one of these does not replace the first: one can speak French and German.
VERBS_WITH_MANY_OBJECTS = _stems(
    "speak know support own review maintain like enjoy allergic play visit join accept translate export depend handle "
    "available contain offer provide integrate compatible"
)
# Nor does a second value after one of these.
ONE_OF_MANY = _words("tested friends fluent interested familiar experienced skilled")
# One of these in a denial says that it was so before.
ENDINGS = DENIALS & _words("stopped quit removed sold retired cancelled canceled left discontinued decommissioned shut")
ENDINGS |= REPLACING_VERBS | _words("longer anymore gave given")
# What follows one of these is usually a single place, tool or person.
BEFORE_ONE_NAME = _words("in on at by with from as to through under via")
# A capital word that opens a statement is a name if one of these follows.
AFTER_A_PERSON = _words("is owns leads heads chairs manages")
CHARGES = _stems("own owner lead head chair manage manager maintain maintainer responsible")
WORK = _stems("work review engineer developer team")
DEPARTURES = {"left company", "left team", "left project", "has retired", "has resigned"}
HANDOVERS = {"took over", "taken over", "takes over", "passed to", "transferred to", "reassigned to"}
# A thing has one of each of these, so "the ... is" gives its only value.
ATTRIBUTES = _stems("""
    default favourite favorite preferred primary current name codename nickname title path endpoint url address domain
    prefix folder directory level region zone colour color format mode
""")
# A statement with one of these may be about another case than a statement without it.
CONTEXTS = _stems("""
    production staging development weekend next minimum oldest newest ends finishes closes
    partner wife husband brother sister son daughter mother father friend
""")
# These are too common to show that two statements have one subject.
WEAK_TERMS = MOVES | _stems(" ".join(CHANGES - {"ported", "pushed", "scaled", "traded"}))
WEAK_TERMS |= _stems("""
    run store keep write build go send happen take place set base back through every only per under over out up
    about above later whole just written default entirely fully these manage host call name get make
""")

# Each line is a kind of thing, and then the alternatives, of which one usually has only one.
_ALTERNATIVES = f"""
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
diet: vegan vegetarian pescatarian meat steak beef pork chicken
place: remote office hybrid
transport: bike car train bus walk
colour: red green blue yellow black white grey purple orange
feeling: like dislike
frequency: hourly daily nightly weekly monthly quarterly yearly
period: minute hour day week month quarter year
ordinal: first second third fourth fifth sixth seventh eighth
order: parallel serial serially sequential sequentially
timing: synchronous asynchronous
currency: euro dollar pound yen franc
temperature: celsius fahrenheit
measure: metric imperial
style: sass tailwind less
proxy: nginx caddy traefik haproxy
infrastructure: terraform pulumi cloudformation ansible
daytime: morning afternoon evening night
weekday: {" ".join(WEEKDAYS)}
month: {" ".join(MONTHS)}
"""
EITHER_OR = _stems("state need access effort")  # No thing has two values of these kinds.
KIND_OF_ALTERNATIVE = _kind_by_stem(_ALTERNATIVES)

# Each unit of measure, with its dimension and its size.
_SECONDS = {"ms": 0.001, "s": 1, "second": 1, "minute": 60, "min": 60, "hour": 3_600, "h": 3_600, "day": 86_400}
_SECONDS |= {"week": 7 * 86_400, "month": 30 * 86_400, "year": 360 * 86_400}
_KILOBYTES = {"kb": 1, "mb": 1_024, "gb": 1_024**2, "tb": 1_024**3}
UNITS = {stem(unit): ("time", size) for unit, size in _SECONDS.items()}
UNITS |= {unit: ("data", size) for unit, size in _KILOBYTES.items()}

_SYNONYMS = """
like love enjoy prefer favourite favorite | dislike hate | brief short concise terse | long detailed verbose
manual manually hand | automatic automatically automated | bike cycle bicycle | car drive | remote remotely
live reside settle relocate | limit maximum max cap | answer reply response | job task | require need mandatory
keep retain store | image container | work job employ commute | child kid children | allow permit | study learn
father dad | mother mum mom | docs documentation | frontend ui
"""
SYNONYMS = _synonym_by_stem(_SYNONYMS)
