"""The ways in which people state each kind of fact.

Each pattern is matched, ignoring case, at the start of a clause that `clauses.plain` has tidied.
Its `value` group, where it has one, is what a later "no longer" would name.
"""

from memkit.learning.builtin.lexicon import (
    AFFECTED,
    BUSINESS,
    CONDITION,
    COUNT,
    DEPENDANT,
    DIET,
    FAVOURITE,
    FIELD,
    FOOD,
    FUNCTION_WORD,
    GIVEN_NAME,
    LANGUAGE,
    MEDICINE,
    NATIONALITY,
    NOT_A_NAME,
    NOT_A_PLACE,
    NOT_AN_EMPLOYER,
    OCCUPATION,
    PET,
    POINTING,
    RELATIVE,
    RESTRICTION,
    TIME,
)

_CAPITAL = r"(?-i:(?=[^\W\d_a-zß-ÿ]))"
_WORD = r"[^\W\d_][\w'.-]*+"
_CONTENT = rf"(?!{FUNCTION_WORD}(?!-))"
_MODIFIERS = rf"(?:{_CONTENT}[\w'/+#.-]+,? ){{0,4}}"
# What may follow a noun without making it part of another: "a nurse at", not "a dog person".
_NOUN_ENDS = r"(?=$|,| \(| (?:at|in|for|with|from|by|on|of|and|who|named|called|since|\w+ing)\b)"
_DEGREE = r"(?:(?:\w+ly|very|super|quite|a bit|\w+ (?:weeks|months)) )?"
_AM = "i (?:am|have been|became|went|have gone|have become)"
_WE = "(?:i|we)"

_UNLIKE_A_NAME = rf"(?!{GIVEN_NAME})(?:{NOT_A_NAME}|{TIME}(?<!april)(?<!june)(?<!may))"
_NAME = rf'"?{_CONTENT}(?!{_UNLIKE_A_NAME}){_WORD}"?'
_NAME_ENDS = r"(?=$|,| \(| (?:from|and|please|instead|for short)\b)"
_FULL_NAME = rf"(?P<value>{_NAME}(?: {_NAME}){{0,3}}){_NAME_ENDS}"
_LOOKS_NAMED = rf"(?={_CAPITAL}.(?-i:[^A-Z])|{GIVEN_NAME})"
# After "my name is", a capital is enough: Mildred, August, Christian.
_ANY_NAME = rf"{_CONTENT}{_LOOKS_NAMED}(?!{NATIONALITY}){_WORD}"
NAME = (
    rf"my (?:first |full |real |new )?name is {_FULL_NAME}",
    rf"my (?:first |full )?name is (?P<value>{_ANY_NAME}(?: {_ANY_NAME}){{0,3}}){_NAME_ENDS}",
    rf"i (?:am called|(?:have )?changed my name to) {_FULL_NAME}",
    r"(?:from now on,? )?"
    rf"(?:please |just |you can |everyone |(?:my )?friends |people )?calls? me {_FULL_NAME}",
    rf"i go by {_LOOKS_NAMED}{_FULL_NAME}",
    rf"i am (?P<value>{_LOOKS_NAMED}{_NAME}(?<!'s)(?: {_CAPITAL}{_NAME}){{0,2}})(?=$|,| from\b)",
)

_ALLERGIC = (
    rf"{_DEGREE}(?:allergic|intolerant) to "
    rf"(?!{POINTING}|{TIME}|(?:meetings|work|drama|bullshit|bad|people)\b)(?=\w)"
)
_ILLNESS = (
    rf"(?:an? )?{_MODIFIERS}(?:{CONDITION}|allerg(?:y|ies)|intolerance)"
    rf"(?:{_NOUN_ENDS}|(?= to | \w+ (?:\w+ )?ago| last ))"
)
HEALTH = (
    rf"(?:{_AM}|we are) {_ALLERGIC}(?P<value>.+)",
    rf"{_AM} (?:an? )?{_DEGREE}(?:type \w+ )?(?P<value>{AFFECTED})(?! to\b)",
    rf"i (?:have|suffer from|live with|(?:was|have been|got) diagnosed with) {_ILLNESS}",
    rf"i (?:take|am on|am taking) {_MODIFIERS}(?P<value>{MEDICINE})",
    r"i (?:use|carry|wear|need) (?:an? )?(?:wheelchair|epi-?pen|inhaler|hearing aids?)",
    r"my (?:blood type is|allergies are(?! \w+ing| bad| so| terrible)) ",
)

# One way of eating retires another, so this is for a clause that holds nothing more.
WAY_OF_EATING = (
    rf"{_AM} (?:an? )?(?:strict(?:ly)? |fully |mostly )?(?P<value>{DIET})"
    r"(?:$| (?:for|since|again|last)\b(?!.* and ))",
)
EATING = (
    rf"(?:{_AM}|we are) (?:an? )?{_DEGREE}(?P<value>{DIET}|{RESTRICTION}){_NOUN_ENDS}",
    rf"{_WE} (?:am on|follow|keep|only eat|eat(?: only)?) (?:an? )?(?:strict )?"
    rf"(?P<value>{DIET}|{RESTRICTION})",
    rf"{_WE} (?:(?:do not|never|cannot|no longer) (?:eat|drink)|cannot have|avoid"
    rf"|(?:stopped|quit|gave up) (?:eating|drinking)) (?:any |red |raw )?{FOOD}",
    r"i (?:do not|never) drink$",
)

# CamelCase, "Vue.js" and "Python 3" are software.
_PLACE = (
    rf"(?:the {_CAPITAL}|the (?=u[sk]a?\b|netherlands)|{_CONTENT})"
    rf"(?!{NOT_A_PLACE}|{FIELD}|{TIME}|(?-i:(?!Mc)\w*[a-z][A-Z])|\w+\.js"
    rf"|\w+ \d\d?\b(?! {TIME})){_WORD}"
)
_DWELLING = rf"an? {_MODIFIERS}(?:flat|apartment|house|town|village|suburb|farm|city|studio)"
_ADDRESS = rf"(?:{_DWELLING} (?:in|near|outside) )?{_PLACE}"
HOME = (
    rf"{_WE} (?:live|reside|(?:am|are|have been) (?:living|based|settled)"
    rf"|have lived(?=.* (?:since|for) )) (?:alone |here )?(?:in|near|outside|(?<=based )out of) "
    rf"(?P<value>{_ADDRESS}(?: {_CAPITAL}\w+)*)",
    rf"{_WE} (?:have )?(?:moved|relocated|emigrated) (?:house |back |over )?"
    rf"(?:from {_PLACE}(?: \w+)? )?to (?P<value>{_ADDRESS}(?: {_CAPITAL}\w+)*)"
    r"(?!.*\b(?:for (?:an?|the|our|my) (?!job|work|new job)|then))"
    r"(?:$|,| (?:in|on|last|this|from|with|for|to|earlier)\b| .* ago| \w+$)",
    rf"{_WE} live at \d+\w? \w",
    rf"my (?:home|new home|(?:home |new )address|city) is (?:in )?(?:\d+ |{_CAPITAL})\w",
)
ROOTS = (
    rf"{_WE} live (?:alone$|in {_DWELLING}|with my {RELATIVE})",
    rf"(?:i (?:am(?: originally)? from|come from|grew up in|was born in)|my home ?town is) {_PLACE}"
    rf"(?: {_CAPITAL}\w+)*(?:$|,| (?:and|in|on|originally)\b)",
)
TIME_ZONE = (r"my time ?zone is (?:utc|gmt|[a-z]{1,3}t\b|\w+/|pacific|eastern|central|mountain)",)

_EMPLOYER = rf"(?!(?:(?:an?|the|my) )?(?:\w+ )??(?:(?-i:{NOT_AN_EMPLOYER})|{TIME}))\S.*"
_JOB = (
    r"(?:an?|the) (?!(?:bad|terrible|good|great|slow|fast|better|lousy|real|hard) )"
    rf"{_MODIFIERS}{OCCUPATION}(?! of (?:this|that)\b){_NOUN_ENDS}"
)
EMPLOYER = (
    # "I'm working at the library" says where they sit.
    r"(?!i am working \w+ (?:an?|the) (?-i:[a-z]+)$)"
    r"i (?:work|have worked(?=.* since )|(?:am|have been|(?:have )?started) (?:working|employed))"
    rf" (?:remotely |\w+-time )?(?:as .{{3,50}}? |in {FIELD} )?(?:at|for|(?<=employed )by) "
    rf"(?P<value>{_EMPLOYER})",
    r"i (?:have )?(?:started|got|took|accepted|landed|have) (?:a|my) (?:new )?(?:job|role|position)"
    rf"(?: as .{{3,50}}?)? (?:at|with) (?P<value>{_EMPLOYER})",
    rf"i (?:have )?(?:joined|started at) (?P<value>{_CAPITAL}.{{2,40}}) as {_JOB}",
    rf"i (?:have )?(?:left|quit) \S+(?: \S+)? and joined (?P<value>{_CAPITAL}.+)",
    rf"i am {_JOB} (?:working )?(?:at|for) (?P<value>{_CAPITAL}.+)",
    rf"my (?:new |current )?(?:employer is|job is at) (?P<value>{_CAPITAL}.+)",
)
WORK = (
    rf"(?:{_AM}|my job is) (?P<value>{_JOB})",
    r"i (?:work|am working) as (?P<value>an? \w.*)",
    rf"i work (?:in {FIELD}{_NOUN_ENDS}|remotely|from home|night shifts)",
    r"i teach (?:\w+ ){0,3}at (?!home|night)",
    r"i am (?:retired|self-employed)\b",
    rf"i (?:run|own) (?:an?|my own) {_MODIFIERS}{BUSINESS}{_NOUN_ENDS}",
)

_MY = r"(?:my|our) (?:(?:older|younger|little|big|eldest|oldest|youngest|twin|\S+[- ]old) )?"
_CALLED = rf"(?:,? (?:{_CAPITAL}{_WORD}|{GIVEN_NAME}),?)?"
_AGE = rf"(?!an?\b|twin|\d{{3}}){COUNT}(?:[- ](?:years?|months?)[- ]old\b|$)"
_UNWELL = rf"(?:(?:is|are) (?:{_ALLERGIC}|{AFFECTED})|ha(?:s|ve) {_ILLNESS})"
_KIN = rf"{_MY}(?:{RELATIVE}|{PET})"
HOUSEHOLD_HEALTH = (rf"{_MY}{DEPENDANT}{_CALLED} {_UNWELL}",)
FAMILY = (
    rf"{_KIN}(?:'?s? name is {_NAME}|'s birthday is (?=.*\d))",
    rf"{_KIN}{_CALLED} (?:{_UNWELL}|lives? in {_PLACE}|works? (?:as an? |(?:at|for) {_EMPLOYER}))",
    rf"{_KIN}{_CALLED} (?:is|are) "
    rf"(?:(?:called|named) {_NAME}|{_CAPITAL}{_NAME}$|{_AGE}|{_JOB}|(?:an? )?{DIET})",
    rf"{_KIN}{_CALLED} (?:has )?turned {_AGE}",
    rf"{_WE} (?:have|adopted) {COUNT} {_MODIFIERS}(?:{RELATIVE}|{PET})"
    rf"(?:$|,| \(| (?:and|who|named|called|aged?|under|at home|on the way|in (?:\w+ )?school)\b)",
    rf"{_AM} (?:happily )?(?:married|engaged|divorced|widowed)"
    rf"(?:$| to {_CAPITAL}| with {COUNT} {RELATIVE}| for | since )",
    rf"i am an? (?:single |new )?(?:mom|mum|dad|mother|father|parent|widow){_NOUN_ENDS}",
)

AGE = (r"i am (?:\d{1,2} years old\b|(?:1[3-9]|[2-9]\d)$)",)
PERSONAL = (
    r"(?:my birthday is|i was born) (?:on |in )?(?:the )?(?:\w+ )?\d(?!\d* days)",
    r"my (?:pronouns are|(?:native|first) language is) \w",
    rf"i speak (?:fluent )?{LANGUAGE}",
)

# Only a short, self-contained object: "I love how you did that" is about the conversation.
_LIKED = (
    rf"(?!.*\b(?:{POINTING}|(?:how|what|when|the|my|our|his|her|their|ideas?|ones?)\b))"
    rf"{_CONTENT}(?!(?:being|having|getting|seeing|hearing|doing|option|version)\b)"
    r"(?!\w+ing (?:for|into|people|others)\b)\S+(?: \S+){0,4}$"
)
INTERESTS = (
    rf"my (?:all-time )?fav(?:ou?rite)? (?:\w+ )?{FAVOURITE} is (?!{POINTING})\S",
    rf"i (?:love|like|enjoy|am a (?:big|huge) fan of) (?P<value>{_LIKED})",
    rf"i (?:hate|dislike|do not like|cannot stand) {_LIKED}",
)
