"""The wordings by which a question is read. All but one list are English.

The patterns are for text in lower case: told to ignore case, they would take twice as long.
"""

import re

from memkit.text import terms
from memkit.text.features import Feature


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


SEEKS = {
    Feature.DATE | Feature.DURATION: _cue(
        r"^when|when (?:did|was|is|does|do|will)|how long|how many (?:days|weeks|months|years)"
        r"|(?:what|which) (?:year|month|day|date|time)"
    ),
    Feature.NUMBER: _cue("how (?:many|much|old|often)"),
    Feature.NAME: _cue("where|who|which|names?|called"),
}
_TO_THE_ASSISTANT = _cue(
    r"(?:did|had) you|have you (?:\w+ed|said|told|given)"
    r"|you(?:'ve| have| had)? (?:\w+ly |also |once |just )?"
    r"(?:\w\w+[^e\W]ed|said|told|gave|given|wrote|sent|made|came up)"
    r"|your (?:\w+ )?(?:advice|answers?|suggestions?|recommendations?|explanation|reply|tips?)"
    r"|(?:the )?assistant(?:'s| \w+ed| say| said| recommend| suggest)"
)
_TO_THE_USER = _cue(
    r"(?:did|have|had) i (?:ever )?(?:say|said|tell|told|mention\w*|ask\w*|write)"
    r"|i (?:ever )?(?:said|told|mentioned|asked|brought)"
)
_OF_THE_USER = _cue(r"(?:did|have|had) i")
SIDES = ((_TO_THE_ASSISTANT, 1.0), (_TO_THE_USER, -1.0), (_OF_THE_USER, -0.25))
"""What the user did is mostly in their own words, but may be in what they were told."""
TO_BOTH = _cue(
    r"summar\w+|recap|rundown|catch me up|overview of (?:our|my)|(?:did|have) we"
    r"|we(?:'ve| have| had)? (?:\w+ed|spoke|went over)"
    r"|our (?:last|previous|earlier) (?:chat|conversation|discussion)"
)
FOR_ADVICE = _cue(
    r"should i|(?:can|could|would) you|how (?:do|can|would) i|suggest|recommend|help me|any tips"
    r"|what are some"
)
_PLURAL = r"(?:\w\w+[^\Wsu]s(?<!\bdoes)(?<!\bthis)|people|children)"
FOR_MANY = _cue(
    r"^(?:\w+ ){0,3}(?<!my )(?<!the )list|(?:full|whole|complete|a) (?:list|set) of|enumerate"
    r"|all (?:of )?(?:the|my|our|his|her|their|those)"
    r"|every(?! (?:day|week|month|year|morning|time))"
    r"|everything|everyone|everywhere|in total|altogether|summar\w+|recap|overview|rundown"
    r"|how many(?! (?:minutes|hours|days|weeks|months|years))|what(?:'s| has)? happened|catch me up"
    rf"|(?:what|which)(?: \w+){{0,2}} {_PLURAL}"
    r"(?: \w+){0,2} (?:ha(?:ve|s|d)|did|do|does|are|were)"
    r"|(?:what|who) (?:are|were) (?:my|our|his|her|their|\w+['’]s)"
    r"|(?:what|where|who) ha(?:ve|s) \w+ (?:\w+ed|been|done|seen|met|read|bought|made)"
    rf"|{_PLURAL} (?:that )?(?:i|we)(?:['’]ve| have) \w+|me (?:of|about) (?:the|my) {_PLURAL}"
)
ORDERING = _cue("(?:please )?(?:name|count|enumerate|catch|recap|walk)")
OF_THE_PAST = _cue(
    r"did|was|were|had|used to|before|previous(?:ly)?|former(?:ly)?|first|original(?:ly)?|old|ever"
)
GONE_BY = _cue("did|was|were|had|since|so far")
LOOKING_BACK = _cue(
    r"what(?:'s| has| had)? (?:happened|been (?:going on|happening))"
    r"|(?:was|were) (?:i|we|said)|remind me (?!to\b)\w+|you (?:remember|recall)"
)
SO_FAR = _cue(r"(?:have|has) \w+ (?:\w+ed|been|gone|done|seen|taken|made)|ago|how many|in the past")
OF_NOW = _cue("now|nowadays|current(?:ly)?|these days|still|latest|at the moment")
GOING_ON = _cue(r"^\W*(?:and|but|or|also|what about|how about|what else|tell me more|go on)")
POINTING = _cue("it|its|that|this|these|those|they|them|their|there|he|she|him|her|his|ones?")
SELF = _cue("i|my|we|our")
SOMEONE = _cue(
    "i|(?<!tell )(?<!give )(?<!show )me|my|mine|myself|we|us|our|he|him|his|she|her|they|their|user"
    "|person"
)
ENGLISH_PROSE = _cue("the|of|about|is|are|does|what|how|why|who|which|when|where|tell|into")
EMPTY_TERMS = frozenset(
    terms.terms(
        "one first second third last next else more tell go mean think say thing please remind "
        "explain much many long exactly really ok"
    )
)
FRAMING = frozenset(
    terms.terms(
        """say said tell told mention brought remind remember recall ask talk discuss discussion
        conversation chat session throughout across earlier previous give provide list summary
        summarize summarise overview recap rundown please comprehensive clear detailed brief full
        develop evolve progress over time including based recent recommend suggest advise help"""
    )
)
"""In a question about an earlier conversation, these speak of the talk and not of its subject."""
FOREIGN_STOPWORDS = frozenset(
    terms.terms(
        """el la los las un una y o de del en con por para que qué se es mi cómo le les une et du
        des est je qui pour der die das ein eine und ist ich wie von zu il di che è um uma da em
        и в на не я у с о а мой моя мою моей меня как что где кто это есть"""
    )
)
"""The commonest words of six more languages. Several are English words or names too."""
NO_SUBJECT = (EMPTY_TERMS | FRAMING).union(
    terms.terms(
        """anything everything happen plan schedule up got get going went done new cover come came
        spoke speak share show catch around back day busy"""
    )
)
