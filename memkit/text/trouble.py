"""The English words in which people report a problem, and say that it is over."""

import re

_NOT = r"(?:\bnot|n['’]t|\bnever|\bcannot|\bcant|\bwont)"
_TROUBLE = re.compile(
    r"\b(?:why|again|once more|keeps? (?:on )?\w+ing"
    r"|(?:is|are|came|come|s) back(?! (?:from|to|in|at))"
    r"|like (?:before|last time)|problems?|issues?|errors?|trouble|bugs?|faults?|wrong|broken?"
    r"|crash\w*|fail\w*|stuck|hang(?:s|ing)(?! out)|freez\w+|frozen|leak\w*|refus\w+|declined"
    r"|rejected|locked out|offline|(?:is|s|went) down|stopped \w+ing|tim(?:es|ed|ing) out|acting up"
    r"|fix(?:ed)?|solved?|resolved?|solution|workaround|what (?:worked|helped)"
    r"|g[eo]t(?: \w+){1,3} (?:working|going|running|to work)"
    r"|what (?:do|can) i do|(?:nobody|no one|nothing) (?:can|will)"
    r"|(?:won['’]t|can['’]t|cannot|unable to|(?:is|does)(?:n['’]t| not)) (?!wait|believe)\w+)\b"
)
_SOLVED = re.compile(
    r"\b(?:(?:that|it|this|which)(?:['’]s| has| one| really| finally| totally| \w+ to have)*"
    r" (?:worked|works|helped|did it|done it|was it|do(?:es|ne) the job)"
    r"(?! (?:out|at|on|with|as)\b)"
    r"|(?:fixed|solved|sorted|resolved|cured)(?: (?:it|that|the|now)\b|[.,!]|$)|did the trick"
    r"|(?:work(?:s|ing|ed)|fine|good|stable|steady|gone|okay|ok) (?:\w+ )?(?:now|again|since)"
    r"|now (?:it|they|everything|the \w+)(?:['’]s| is| are)? (?:work|run|go|load|fine|stable)\w*"
    r"|like a charm|(?:been|is|s) (?:rock )?(?:stable|steady|solid|holding)|much better|all good"
    r"|back (?:up|online|to normal)|up and running|went through|no more \w+s|(?:is|s|are) gone"
    r"|went away|no \w+ since)"
)
_DOUBTED = re.compile(
    rf"(?:{_NOT}|\b(?:if|whether|hope\w*|nothing|none|neither|no luck))\b[^.,!]*$"
)
_RELAPSED = re.compile(
    r"\?|\b(?:but (?!now|thanks)|then|until|for a (?:bit|while|minute|moment))\b"
)
_PLEASED = re.compile(
    r"\b(?:thanks|thank you|thx|cheers|perfect|brilliant|genius|lifesaver|finally|success)\b"
    r"|\b(?:yes|great|yay|awesome|excellent)!"
)
_PUT_OFF = re.compile(rf"{_NOT}\b|\b(?:still|but|try|anyway|no luck|ll|will)\b")


def reports(text: str) -> bool:
    """Whether it tells of a problem, or asks how one was solved."""
    return _TROUBLE.search(text.lower()) is not None


def is_solved(sentence: str) -> bool:
    """As in "That did the trick", but not "It worked for a while" or "I hope it works"."""
    sentence = sentence.lower()
    return any(
        not (_DOUBTED.search(sentence, 0, said.start()) or _RELAPSED.search(sentence, said.end()))
        for said in _SOLVED.finditer(sentence)
    )


def is_pleased(text: str) -> bool:
    """As in "Perfect, thanks", but not "Thanks, I'll try it"."""
    return bool(_PLEASED.search(text.lower()) and not _PUT_OFF.search(text.lower()))
