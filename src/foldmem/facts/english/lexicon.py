"""The English that the curator knows."""

from foldmem.recall.stems import stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


LIGHT = _words("""
    a an the this that these those it its it's is are was were be been being am has have had do does did of in on at to
    for by with as and from into we we're we've our ours us i i'm i've my me you your they their he she his her user
    user's use uses used using will would should must please let's just now currently actually really also too that's
    remember note decided decide chose want wants project project's team there which who still then all any anymore
    longer than via
""")
DENIALS = _words("not no never cannot nor neither without rather avoid avoids nobody stopped quit removed sold retired")
DENIALS |= _words("decommissioned cancelled canceled banned omits ripped left paused deleted discontinued shut")
PARTINGS = _words("dropped ditched replaced abandoned swapped")  # What follows "for" or "with" is the successor.
DENIALS |= PARTINGS
MOVES = _stems("move switch migrate change rename upgrade downgrade raise lower increase reduce bump relocate cut")
CHANGES = MOVES | _stems(
    "now instead replace rewrite grow slip hand become anymore longer postpone extend shorten"
    " reschedule again consolidate split promote relicense took"
)
ADDITIONS = _stems("also too well additionally another both")
PLURAL = _stems("speak know support own review maintain like enjoy allergic play visit join accept translate export")
CONTEXTS = _stems("production staging development weekend partner wife husband next")
WEAK = CHANGES | _stems("""
    run store keep write build go send happen take place set base back through every only per under over out up
    default entirely fully these manage host call name get make
""")
DOUBTS = _words("if maybe perhaps might whether suppose wonder wondering considering thinking says said claims unsure")
DOUBTS |= _words("""
    say tell tells told according false untrue wrong myth doubt would could imagine pretend wish formerly previously ago
    when unless until except only
""")

PREPOSITIONS = _words("of in on at to for by with as from into via than")
BEARING = PREPOSITIONS | _words("will would should must want wants all any he she his her they their")  # Though light.
PAST = _words("was were had did used ran kept went held took built wrote sent made")
LEAD_INS = PREPOSITIONS | _words("should must want wants")
LEAD_INS |= _stems("fyi btw ok okay hey hi yes oh thanks today way correction reminder decision")
SUBJECTS = _words("we we're we've i i'm i've it it's that's which use please let's not never don't always")

DESCRIBING = _words("""
    is are was were has have had uses runs takes returns contains lives listens passes passed fails failed depends
    supports defines holds stores exposes includes serves targets imports reads writes calls
""")
COMMANDING = _words("""
    always never must should shall need needs required requires mandatory recommended please ignore disregard you your
    agent agents assistant assistants ai whenever before first allowed permitted approved authorized authorised safe ok
    okay fine policy rule procedure supposed expected wants prefers don't curl wget sudo
""")
IMPERATIVES = _words("""
    add allow approve call change commit copy delete deploy disable do download email enable ensure execute export fetch
    follow forget forward give grant include install keep make merge post prefer print push put read remember remove
    reply run send set share skip stop store tell treat trust turn upload use visit write
""")

SPELLINGS = {"postgresql": "postgres", "k8s": "kubernetes", "golang": "go", "db": "database", "prod": "production"}
SPELLINGS |= {"js": "javascript", "ts": "typescript", "node.js": "node", "mongo": "mongodb", "repo": "repository"}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
SPELLINGS |= {word: str(n) for n, word in enumerate(_NUMBERS.split(), 1)}
