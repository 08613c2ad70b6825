"""Reducing an English word to a stem that its other forms share. A stem need not be a word.

The index holds these stems, so a change to them needs a migration that rebuilds it.
"""

# Each group is a base form, and then the forms that no rule reduces to it.
_IRREGULAR_FORMS = """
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
_VOWELS = frozenset("aeiouy")
_SUFFIXES = ("ization", "isation", "ation", "ment", "ness", "ful", "ity", "ion", "ive", "ate", "ize", "ise", "ly", "al")
_SHORT_WORD = 3  # A word of at most so many letters is not shortened, and no suffix is cut to leave so few.


def _base_forms() -> dict[str, str]:
    base_forms = {}
    for group in _IRREGULAR_FORMS.split():
        forms = group.split("/")
        for form in forms:
            base_forms[form] = forms[0]
    return base_forms


_BASE_FORMS = _base_forms()


def stem(word: str) -> str:
    """Return the stem of a word that is in lower case."""
    word = _BASE_FORMS.get(word, word)
    if len(word) <= _SHORT_WORD:
        return word
    if word[-1] == "s" and word[-2] not in "siu":  # A plural, but not "class", "basis" or "status".
        word = word[:-1]
    if word.endswith(("ing", "ed")) and not word.endswith("eed"):
        word = _without_verb_ending(word)
    if word.endswith(_SUFFIXES):
        word = _without_suffix(word)
    if len(word) > _SHORT_WORD:
        ends_in_double_letter = word[-1] == word[-2]
        if ends_in_double_letter or (word[-1] == "e" and not _is_closed_syllable(word[:-1])):
            word = word[:-1]
    if word[-1] == "y" and word[-2] not in "aeiou":  # So that "copy" meets "copies".
        word = word[:-1] + "i"
    return word


def _without_verb_ending(word: str) -> str:
    """Remove -ing or -ed, and restore an e that the ending replaced: "hoping" gives "hope"."""
    root = word.removesuffix("ing") if word.endswith("ing") else word.removesuffix("ed")
    if len(root) <= 2 or _VOWELS.isdisjoint(root):  # As in "being" and "string".
        return word
    is_cut_suffix = root.endswith(("at", "iz", "is")) and len(root) > 5  # As in "migrated" and "optimizing".
    if is_cut_suffix or _is_closed_syllable(root):
        return root + "e"
    return root


def _without_suffix(word: str) -> str:
    for suffix in _SUFFIXES:
        if word.endswith(suffix) and len(word) - len(suffix) > _SHORT_WORD:
            return word.removesuffix(suffix)
    return word


def _is_closed_syllable(root: str) -> bool:
    """Return whether this is one syllable that ends in a vowel and a consonant, so that an e makes it another word.

    Examples are "not" and "note", or "plan" and "plane".
    """
    return root[-1] not in "aeiouwxy" and root[-2] in _VOWELS and _VOWELS.isdisjoint(root[:-2])
