"""The lists of English words by which texts are compared. It imports nothing, for the hooks."""


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Words that never tell what a text is about.
STOP_WORDS = _word_set(
    """a about after again all also am an and another any anything are aren as at be because been
    before being both but by can cannot come could d did didn do does doesn doing don each else
    even ever for from had has have here how i if in instead into is isn it its just let ll m may
    me might more much must my no not now of off on once one only onto or other our out over own
    please rather re really s same shall should so some something still such t than that the their
    them then there these they this those though through to too under until up us ve very was wasn
    we were what when whenever where whether which while who whose why will with without won would
    yet you your"""
)
# Stop words as people type them in a hurry.
CONTRACTIONS = _word_set(
    "arent cant didnt doesnt dont hasnt im isnt ive lets pls thats theres wasnt whats wont"
)
_ARTICLES = _word_set("a an the")
# Only these can be left out of any sentence with no change to its meaning.
FILLERS = _ARTICLES | _word_set("please really actually ok okay hi thanks")
# One of these can take the place of another with no change to the meaning.
INTERCHANGEABLE = _ARTICLES | _word_set(
    "this that it its is are was were be been has have does do s"
)
# How any note is put, whatever it claims.
NOTE_PHRASING = _word_set(
    "always use using keep make sure need remember note already decided chose"
)
# How any request is put, whatever its subject.
REQUEST_PHRASING = _word_set(
    """actually add allow always back bad behave better broken bug call called case change
    check choose chose code correct current currently decide describe end exactly example
    explain fail file find fix function get give go good handle happen help idea implement
    improve issue keep know like look made make mean method need never new ok old pick possible
    problem project purpose put question reason refactor remember remind remove repo right run
    say see seem show start sure take tell test thing think try understand update use used
    want way work write wrong"""
)
# How people steer the work around the code, in any project.
WORKFLOW = _word_set(
    """branch commit comment continue description diff docs documentation done feedback lint main
    markdown master maybe merge next okay option plan pr push rebase reply respond review standup
    step summarise summarize summary ticket today week yeah yes yesterday"""
)
# How an agent leads up to what it recalls.
RECALL_PHRASING = _word_set(
    """according already answer based confirm conversation discussed earlier established
    gitmem last memory mentioned noted per previous previously prior recall recorded said
    saved session time well yes"""
)
# A prompt of these words alone has no subject of its own.
SMALL_TALK = _word_set(
    """a again agreed ahead all alright and apply approved awesome both bye carry commit continue
    cool correct do done fine first fix for go going good great hello hey hi implement is it just
    k keep let lgtm looks lot makes much n next nice no nope now ok okay on one option perfect plan
    please pls proceed push resume retry right s second sense so sounds stop sure thank thanks that
    the them then this thx try ty wait with works y yeah yep yes you"""
)

# Two claims that differ by one of these pairs contradict each other.
OPPOSITES = tuple(map(_word_set, ["before after", "over under", "more less", "all some"]))
# Two answers that differ within one of these groups may not mean the same.
CONTRASTS = tuple(
    map(
        _word_set,
        [
            "before after while",
            "on off",
            "up down",
            "over under",
            "above below",
            "in out",
            "more less fewer",
            "all some each",
            "must may should",
            "and or",
            "if unless until",
            "same other",
            "once again",
        ],
    )
)

# The rest are regular expressions.

_NEGATION = r"\b(?:no|not|never|none|without|cannot)\b|n['\u2019]t\b"
# A negation, or a word that does the work of one, as in "avoid retries".
DENIAL = (
    rf"(?i){_NEGATION}|\b(?:dont|avoid\w*|stop\w*|remov\w+|drop\w*|disabl\w+|off|false|forbid\w*"
    r"|reject\w*|skip\w*|un(?:safe|necessary|needed))\b"
)
# A number or a word that turns a sentence around, however alike the rest is.
PIVOT = rf"(?:(?<!\w)-)?\d+|{_NEGATION}|\b(?:nor|only|always)\b"
# These narrow a claim, though most are stop words.
CONDITION = (
    r"(?i)\b(?:if|unless|except|only|when|whenever|while|until|before|after|during|provided|but"
    r"|also|too|both|or)\b"
)
# What stands on each side of one of these matters.
DIRECTION = r"(?i)\b(instead of|rather than|over|before|after|than|not|to|into|from)\b"
# A reason is sure to follow.
BEFORE_STATED_REASON = r"(?i)\b(?:because|since|so that|to avoid)\b|, (?:so|as) "
# A reason may follow.
BEFORE_REASON = rf"{BEFORE_STATED_REASON}|\botherwise\b|[:;] "
# An answer with one of these may tell of a change.
CHANGE_OF_MIND = (
    r"\b(?:now|instead|longer|anymore|but|however|changed|switched|moved|outdated|wrong)\b"
)
