"""Making tickets of the rules in newly captured turns. Hooks come this way, so each step loads only if it is needed."""

from collections.abc import Iterable

from foldmem.activity.person import typed_words
from foldmem.core.turns import Turn
from foldmem.store.open_namespace import OpenNamespace


def submit_new_rules(namespace: OpenNamespace, new: Iterable[Turn]) -> int:
    """Make tickets of the rules that a person stated in these turns, and return how many were new."""
    spoken = [(turn, words) for turn in new if (words := typed_words(turn.message))]
    if not spoken:
        return 0
    from foldmem.facts.stated_rules import rules_in

    with_rules = [turn for turn, words in spoken if rules_in(words)]
    if not with_rules:
        return 0
    from foldmem.facts.rule_review import submit_rules

    return sum(submit_rules(namespace, turn) for turn in with_rules)
