"""Stop words, which say nothing about a question's subject. Queries drop them; the index keeps them for phrases."""

_ENGLISH = """
a about after again all also am an and any are as at be been before being both but by can could d did didn do does doesn
doing don during ever for from had has have having he her here hers him his how i if in into is isn it its just ll m
many me might mine much must my of on or our out please re s shall she should so some such t than that the their them
then there these they this those to too up us ve very was wasn we were what when where which while who whom whose why
will with would you your
"""
# Spanish, Portuguese, French, Italian, German, Dutch and Russian, without any that are English or common in code.
_OTHER_LANGUAGES = """
al cual cuál cuales cuáles cuando cuándo cuánto cuántos como cómo con de donde dónde el ella en es fue hizo la las lo
los mi para por que qué quien quién se su sus un una y ao da das dos ela ele em foi meu minha na não onde qual quando
quem um uma à au avec ce combien dans des du elle est et il je le les où pourquoi qu quand quel quelle qui sur une che
chi della di è gli perché quale auf dem den der ein eine für hast ich im ist mein mit sie und von wann warum welche wer
wie wir wo zu een het ik hoe waar wanneer wat welke в где и из к как какая какие какой когда кто мы на о он она по
почему с сколько у что это я
"""
STOP_WORDS = frozenset((_ENGLISH + _OTHER_LANGUAGES).split())
