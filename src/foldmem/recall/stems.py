"""Reducing a word to a stem that its other forms share. A stem need not be a word."""

_FORMS = """
become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught child/children
choose/chose/chosen come/came draw/drew/drawn drink/drank/drunk drive/drove/driven eat/ate/eaten fall/fell/fallen
feel/felt find/found fly/flew/flown foot/feet forget/forgot/forgotten freeze/froze/frozen get/got/gotten
give/gave/given go/went/gone/goes/going grow/grew/grown hear/heard hide/hid/hidden hold/held index/indices keep/kept
know/knew/known lead/led learn/learnt lose/lost make/made man/men matrix/matrices mean/meant meet/met mouse/mice
pay/paid person/people ride/rode/ridden run/ran say/said see/saw/seen sell/sold send/sent sing/sang/sung sit/sat
sleep/slept speak/spoke/spoken spend/spent stand/stood steal/stole/stolen swim/swam/swum take/took/taken teach/taught
tell/told think/thought throw/threw/thrown understand/understood use/used/uses/using wake/woke wear/wore/worn win/won
woman/women write/wrote/written
"""
_IRREGULAR = {form: forms.partition("/")[0] for forms in _FORMS.split() for form in forms.split("/")}
_VOWELS = frozenset("aeiouy")
_DERIVED = ("ization", "isation", "ation", "ment", "ness", "ful", "ity", "ion", "ive", "ate", "ize", "ise", "ly", "al")


def stem(word: str) -> str:
    """`word` is in lower case."""
    word = _IRREGULAR.get(word, word)
    if len(word) <= 3:
        return word
    if word[-1] == "s" and word[-2] not in "siu":
        word = word[:-1]
    if word.endswith(("ing", "ed")) and not word.endswith("eed"):
        root = word[: -3 if word[-1] == "g" else -2]
        if len(root) > 2 and not _VOWELS.isdisjoint(root):
            word = root + "e" if _is_short(root) or (root.endswith(("at", "iz", "is")) and len(root) > 5) else root
    if word.endswith(_DERIVED):
        word = next((word[: -len(end)] for end in _DERIVED if word.endswith(end) and len(word) - len(end) > 3), word)
    if len(word) > 3 and (word[-1] == word[-2] or (word[-1] == "e" and not _is_short(word[:-1]))):
        word = word[:-1]
    return word[:-1] + "i" if word[-1] == "y" and word[-2] not in "aeiou" else word


def _is_short(root: str) -> bool:
    """One syllable that ends in a vowel and a consonant, where a final e makes another word: not, note; plan, plane."""
    return root[-1] not in "aeiouwxy" and root[-2] in _VOWELS and _VOWELS.isdisjoint(root[:-2])
