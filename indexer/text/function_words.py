"""The closed word classes of English, which WordNet leaves out."""


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


POSSESSIVES = _words("my your his her its our their whose")
REFLEXIVES = _words("myself yourself himself herself itself oneself ourselves yourselves themselves")
DETERMINERS = POSSESSIVES | _words(
    "a an the this that these those each every either neither some any no all both another such 's"
)
PRONOUNS = REFLEXIVES | _words(
    """i me you he him she her it we us they them mine yours hers ours theirs who whom what which this that
    these those someone somebody something anyone anybody anything everyone everybody everything nobody nothing"""
)
PREPOSITIONS = _words(
    """about above across after against along among around as at away before behind below between by down during
    for from in into of off on onto out over through to toward towards under until up upon with within without"""
)
AUXILIARIES = _words(
    """am is are was were be been being have has had having do does did doing can could may might must shall
    should will would i'm i've i'd i'll you're you've you'd you'll he'd he'll she'd she'll we're we've we'd we'll
    they're they've they'd they'll isn't aren't wasn't weren't haven't hasn't hadn't don't doesn't didn't can't
    cannot couldn't shouldn't won't wouldn't"""
)
CONNECTIVES = _words(
    """and or but nor so yet if because although though while whether than then when where why how there here
    not also too very just only again however more most other"""
)

STOP_WORDS = DETERMINERS | PRONOUNS | PREPOSITIONS | AUXILIARIES | CONNECTIVES
