"""Standing instructions and preferences: how a person wants things from now on."""

import re
from functools import cache

from memkit.learning.builtin.lexicon import ACTION, FUNCTION_WORD, MANNER, PASSING, any_of

_POLITE = (
    r"(?:please,? )?(?:(?:(?:can|could|would|will) you|you (?:should|must|need to|are to|have to)"
    r"|i (?:want|need|would like) you to|(?:make|be) sure (?:to|you|that you)|remember to) )?"
    r"(?:please )?"
)
_NOT_AN_ORDER = any_of(r"""
    been had got saw seen heard thought knew felt met made did done took gave said told worth such
    quite love like \w+ed \w+ing \w+s \w+ly
""")
# A verb that is not on the list shows itself by the object after it.
_VERB = (
    rf"(?:{ACTION}|(?!{FUNCTION_WORD}|{_NOT_AN_ORDER})[a-z-]+"
    r"(?= (?:the|my|me|all|any|every|each|your)\b))"
)
_TITLE = r"(?-i:\w+(?: [A-Z][a-z]+){3})"
_ENCOURAGEMENT = any_of(r"""
    mind give_up stop quit let_(?:go|any|that|it|them|fear) lose forget_(?:that|how|why|who|you)
    remember_(?:that|how|why|who|you|to_take) believe underestimate doubt
    be_(?:afraid|yourself|true) be_(?:there|here|proud|grateful|ashamed|scared)
    keep_(?:going|it_up|pushing|fighting|your_\w+_up)
    (?:follow|chase)_your_(?:heart|dreams?|passion) say_never look_(?:back|forward|on_the) have_been
    appreciate hesitate cherish (?:have|make)_(?:fun|me|my_day) trust_your have_(?:i|you|your_back)
    take_care let_me_know give_it say_die
""")
_FROM_NOW_ON = any_of(r"""
    from_now_on from_here_on going_forward in_(?:the_)?future by_default as_a_rule at_all_times
    (?:in|for)_(?:all|every)_(?:your_|future_)*(?:answer|response|repl|conversation|chat)\w*
""")
# Something that keeps happening in a chat, unlike "every time I save, it crashes".
_EVERY_TIME = (
    r"(?:when(?:ever)?|if|(?:every|each|any) ?time) "
    r"(?:i (?:ask|say|paste|send|share|mention)\b|you(?:'re| are)? (?:do not know|unsure|not sure)"
    r"|(?:you )?(?:writ|giv|show|answer|repl|suggest|recommend|explain|review|summari|generat))"
)
# A choice among things on the table is no lasting preference.
_ONE_OF_THESE = any_of(r"""
    it this that these those them yours? mine not(?!_to_(?!say|answer|share)) option version \w$
    the_(?:\w+ing|first|second|third|last|latter|former|other|previous|original|new|old)
    the_(?:\w+_)?(?:ones?|option|version|approach|draft|idea)
""")
_ORDER = rf"{_POLITE}(?:only |do not |stop )?(?!{_ENCOURAGEMENT})"
_LIKE = r"i (?:do not )?(?:like|love|want|hate|dislike|cannot stand)"

_WORDINGS = (
    rf"(?!{_TITLE}){_POLITE}(?:always|never|do not ever) (?!{_ENCOURAGEMENT}){_VERB},? \S",
    rf"{_POLITE}(?:always|never) (?:apologi[sz]e|guess|swear|force-push|speculate)$",
    rf"(?:{_FROM_NOW_ON},? |(?=.*\b(?:(?!in the future){_FROM_NOW_ON}|(?!if){_EVERY_TIME})))"
    rf"(?:{_ORDER}(?:always |never )?{ACTION}|(?:no )?{MANNER}|i (?:want|would like) (?!to))",
    rf"{_POLITE}do not (?:{ACTION}.* any ?more|(?:mention|suggest|recommend|say|call) .* again)$",
    rf"{_POLITE}(?:be|stay) \w+(?: and \w+)? in your {MANNER}",
    rf"i (?:never want (?:you to|to see) |do not want you to (?:\w+ ){{1,3}}{MANNER})",
    rf"{_POLITE}(?:do not (?:call|address) me|stop calling me) (?!{FUNCTION_WORD})",
    # A remark on the assistant's manner stands without "always", unless it points at something.
    rf"(?!.*\b(?:this|that|these|it|the|your)\b){_POLITE}"
    rf"(?:do not|stop|no(?: more)?|avoid|use|only use|stick to|keep|{_LIKE})"
    rf"(?: (?!to\b)\S+){{0,3}}? {MANNER}",
    rf"{_POLITE}keep your {MANNER} \w",
    rf"(?:only {MANNER}|{MANNER} only)(?:,? please)?$",
    rf"i would (?:prefer|rather) (?:\S+ ){{0,4}}(?:{MANNER}|always|never)",
    r"my preferred (?!(?:option|one|choice|version|approach)\b)(?:\w+ ){1,2}is "
    rf"(?!{_ONE_OF_THESE})\S",
    r"(?:(?:i|we) (?:(?:\w+ly|much|always|do|tend to) )?prefer|my preference is(?: for)?) "
    rf"(?:it when |that you |(?!{_ONE_OF_THESE}))\S",
    rf"{_LIKE} it when you (?!make|do){ACTION} (?!that|this)",
    rf"(?:i|we) (?:always|never) (?:use|want|need|deploy|fly|book|code) (?!to |{_ONE_OF_THESE})",
    rf"(?:(?!(?:i|we|one|he|she|they|it)\b)\w+ ){{1,3}}(?:should|must) (?:always|never) {ACTION}",
)
# "Never do that again" would mean nothing in another conversation.
_POINTS_BACK = re.compile(
    r"(?:always|never|not|ever) \w+ (?:it|that|this)(?: \w+)?$", re.IGNORECASE
)
_FOR_ONCE = re.compile(rf"\b(?:{PASSING}|here$)", re.IGNORECASE)


def is_standing(clause: str) -> bool:
    """Whether a plainly worded clause says how things should be from now on."""
    stands_alone = not is_for_once(clause) and not _POINTS_BACK.search(clause)
    return stands_alone and bool(_compiled(*_WORDINGS).match(clause))


def is_standing_after(condition: str, clause: str) -> bool:
    """Whether "when I ask for code" and "use Python" make a rule between them."""
    return bool(
        _compiled(_EVERY_TIME).match(condition) and _compiled(_ORDER + ACTION).match(clause)
    )


def is_only_a_marker(words: str) -> bool:
    """Whether `words` are "from now on" or the like, and so belong to the order after them."""
    return bool(_compiled(_FROM_NOW_ON).fullmatch(words))


def is_for_once(clause: str) -> bool:
    """Whether a clause limits itself to the present task."""
    return bool(_FOR_ONCE.search(clause))


@cache
def _compiled(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)
