"""The words around a value that the finder knows, in English and Chinese.

The shapes that state a value are an allowlist, so unknown wording is a miss. DOUBT and its kin narrow them.
"""

import re

from reward_service.rewards.math.extract.spans import OR
from reward_service.rewards.math.parse.notation import HAN
from reward_service.rewards.math.parse.number_words import SPELLED_NUMBER

# Most places start no word. Passing over them at once makes a search several times faster.
_AT_A_WORD = r"(?=[^\W\d_])(?<![a-zA-Z](?=[a-zA-Z]))"


def _any(english: str, chinese: str = "(?!)", *, then: str = "") -> re.Pattern[str]:
    return re.compile(rf"{_AT_A_WORD}(?i:(?:\b(?:{english})\b|{chinese}){then})")


# Before a value

_NO_WORDS = (
    r"(?:[ ,]*+(?:approximately|approx\.|about|around|exactly|precisely|simply|just|indeed|therefore|thus"
    r"|then|still|only|also|now|either|actually|clearly|definitely|certainly|equal to|option|choice|rs\."
    r"|大?约|选项?))*+(?:[\s$*_:：`\"'(]|\\[(\[]|\\text\w*\{|<b>)*+\Z"
)
NO_WORDS = re.compile(rf"(?i)[\s>•#-]*+{_NO_WORDS}")
CONCLUSION = _any("so|thus|therefore|hence|finally|final|overall|in total|in conclusion", "所以|因此|故|综上")
# The verb that hands over a value.
VERB = _any(
    "(?:is|are|was|were|it's|that's|(?:will|must|should|would|to) be)(?: at)?|equals?|becomes?|gets?|got|find"
    "|gives?(?: us)?|^giving|making|yields?|obtain|leaves?|leaving|totals?|(?:left|ends? up) with|results? in"
    "|(?:comes?(?: out)?|amounts?|adds? up|rounds?(?: up| down)?|simplifies|evaluates|reduces|converges"
    "|equivalent|corresponds) to|(?:a|the) (?:total|value|sum|length|area|velocity|speed|profit) of|ha[sd]"
    "|have|needs?|makes?|earns?|spends?|spent|pays?|paid|costs?|takes?|buy|holds?|weighs?|contains?"
    r"|count|choose|pick|select|go with|matches|in the year|(?:total|result|value|sum)(?=\**:)",
    "是|为|得到?|(?<![于或])等于|有|需要|了|选",
    then=_NO_WORDS,
)
_SOMEBODY = (
    r"(?:(?i:s?he|they|(?:the|each|his|her|their|\w+'s) (?!problem|question|answer|text)\w+)"
    r"|(?!The|See)[A-Z][a-z]+)"
)
# Any verb will do between somebody and a count: "she baked 6 cakes".
DEED = re.compile(
    rf"(?:{_SOMEBODY}(?: and {_SOMEBODY})? (?:(?:will|must|can|should|would|(?:needs?|ha[sd]|have) to) \w+"
    r"|\w+(?:ed|[^si]s)|sold|won|read|bought|gave(?: away)?|ate|ran|drove|lost|saw)"
    rf"|(?i:it|this) (?:will |would )?(?:takes?|took|costs?) (?:him|her|them|{_SOMEBODY}))"
    r" (?:\*\*|\\\(|\$)?\Z"
)
# Outside a conclusion these count the work, not its result: "There are 6 cases."
ABOUT_THE_WORK = re.compile(r"\W*(?:step|case|attempt|trie|idea|approache|error|option|possibilitie|part)s\b")
# A value in bold that answers at the outset needs no known verb, but it must not end a longer phrase.
BOLD = re.compile(r"(?:^\s*+|\b(?!(?:of|than|by|to|out|but|least|most|from|under|over|step)\b)\w+ )\*\*\$?\Z")
# "The answer is" in other languages.
FOREIGN_ANSWER = re.compile(
    r"(?i)(?:(?:donc|así que|also|portanto|quindi) )?(?:(?:la|a|die) )?"
    r"(?:(?:richtige|endgültige|bonne|правильный|окончательный|최종) )?"
    r"(?:respuesta|réponse|antwort|resposta|risposta|ответ|پاسخ|정답|答え|đáp án|jawaban|ans)"
    r"(?: (?:finale?|correcta|correcte|correta|corretta))?"
    r"(?: (?:es|est|ist|lautet|é|è|là|adalah):?|[은は]|\**+ ?[:：])[\s*(]*+"
)
# All that comes before a value's own clause, and what may open a clause and leave it asserted.
BEFORE_CLAUSE = re.compile(
    r"(?i)(?:(?s:.*)(?:[,;，；—]|\n[-*# ]*+(?=\w)|\b(?:so|thus|therefore|hence|then)\b|所以|因此))?\W*+"
    r"(?:(?:and|but|yes|now|altogether|I(?: think| believe|(?:'m| am) (?:confident|satisfied))"
    r"|(?:we|I|it|this|that|all \w+ \w+)(?: can)? (?:see|find|conclude|know|follows|means|shows?|confirms?))"
    r"\b(?: that)?\W*+)*+"
)
# A later main clause, whose value replaces that of an earlier one.
MAIN_CLAUSE = _any(
    "so(?! that)|thus|therefore|hence|(?<=, )giving|making|which (?=gives|simp|round|we )|, and", "所以|;"
)
# A subject that puts its verb in a subordinate clause: "I wonder why it is", "the number of ways to pick".
SUBORDINATE = re.compile(
    r"(?i)(?:we|I|you|it|there)\b(?!(?:'ll|'ve| will| can| must| should| would| now| also| finally)*+ ?\Z)"
    r"|(?!the|each|a\b)\w.*\b(?:that|why) \w|.*\w (?:that|who) \Z|(?:when|since|because|as|given|where)\b"
    r"|the (?:\w+ )?(?:number|probability|chance) .* to \Z"
)
# A subject that counts or weighs an event, whose description may hold any word.
MEASURE = re.compile(
    r"(?i)the (?:\w+ )?(?:number|probability|chance|percentage|fraction|amount) (?:of|that)\b"
)
_WRONG = r"wrong\w*|incorrect\w*|mistake\w*|trap|false|impossible|invalid|extraneous|ruled? out|too \w+"
# The clause denies, supposes, reports or bounds its value.
DOUBT = _any(
    rf"{_WRONG}|not|no|never|cannot|nor|none|\w+n['’]t|if|whether|unless|suppos\w+|assum\w+|let|says?|claim\w*"
    r"|thinks?|thought|believes?|seems?|maybe|perhaps|possibly|might|may|could|guess\w*|tr(?:y|ied)|check|bound"
    r"|I (?:made|ha\w+|took|spent|need)|(?:one|a|another) (?:possib\w+|candidate|factor|divisor|multiple)"
    r"|answer has|naive|forget\w*",
    "不|非|没|错|如果|若|假设|可能|也许|至少|至多|答案最",
)
# The answer is not the subject: "twice the answer is", "I doubt that the answer is".
NOT_OF_THE_ANSWER = re.compile(
    r"(?i)\b(?:of|than|twice|double|half|times|plus|minus|(?!see|find|found|conclu|know|follow|mean|show|confi"
    r"|clear|evident|obvious|determin|deduc|infer|impl|indicat|suggest|prove|verif|get|obtain|sure|us\b|so\b)"
    r"\w++ that) (?:the|my|our) (?:\w+ )?answer\b"
)

# After a value

_PREPOSITIONS = "in|for|on|at|from|with|during|after|each|every|across|among|when|where"
# These may be arithmetic ("6 to the third", "6 over n"), unless a unit or a noun comes first.
_AFTER_A_NOUN = "to|by|of|over|that|who|whose|than|above|below"
_CONNECTIVES = "because|since|as|so|which|given|using"
_NOUN = (
    rf"(?!(?:{_PREPOSITIONS}|{_AFTER_A_NOUN}|{_CONNECTIVES}|and|or|but|not|if|unless|is|are|was|were|will|would"
    r"|can|cannot|could|may|might|must|should|does|do|has|have|had|the|out|before|too|more|less|fewer|minus|plus"
    r"|point|short|off|mod|modulo|decimal|significant)\b)[a-zA-Z]++(?:-[a-z]++)?(?!['’]t)"
)
# The unit or noun of a value. It is compared with the value, so "6 million" is not 6.
LABEL = re.compile(
    r"(?:[ *$]|\\\))*+([个只条本页天元米人名种次岁年月周件张棵块辆台场道箱份度秒克吨升万亿厘毫千公小分平立]"
    rf"(?:(?![的以多左或之不才和]|(?<=次)方)[{HAN}]){{0,4}}+|in(?=\W*$)|\([a-z]+\)"
    rf"|(?![a-z]+[^e]ed\b|times \w|\w+er than){_NOUN}(?:(?:[ *]++|/){_NOUN}){{0,3}}+)"
)
_NO_OPERAND = (
    rf"\b(?! (?:\W*+(?:\d[\d.,/]*+(?! ?[-a-zA-Z])|(?:[a-z]|{SPELLED_NUMBER})\W*$)"
    r"|(?:the |a )?(?:power|base|most|least|itself|remainder|minus|every \d+|\w+ed\W*$)\b))"
)
_CLOSED = r"(?:[\s*$_`\"'”}]|\\?[)\]]|</\w+>)*+"
CLAUSE_END = re.compile(
    rf"{_CLOSED}(?:[.!。！✅✓]*+{_CLOSED}\Z|[;，；(（]|[-–—] [a-zA-Z]|,? ?(?:{_PREPOSITIONS}){_NO_OPERAND}"
    rf"|,? ?(?:{_CONNECTIVES})\b|in \d{{4}}|times that of"
    r"|, ?(?:[\"']|(?:and(?! then| a\b)|not|but I|i\.e|that is|the|it|this|rounded|about|approximately|while"
    r"|whereas|(?:al)?though(?! \d)|of course|rather|based|(?:match|mak|giv|mean|accord|correspond)ing)\b)"
    r"|(?P<answer>is (?:indeed )?(?:the (?:right|final|only|unique|best|better|answer)|(?:the )?correct)\b))"
)
CLAUSE_END_AFTER_A_NOUN = re.compile(
    rf"{_CLOSED}(?:(?:more|less|fewer) )?(?:才能|above |below |(?!of \W?\d)(?:{_AFTER_A_NOUN}){_NO_OPERAND})"
)
# The rest of "So 42 guests came", where the value counts the subject.
COUNTED = re.compile(
    r"\** (?:[a-z]+ )?(?:people|(?:[a-z]+s|children|of the \w+) (?:are|were|will|can|came|\w+ed))\b"
)
# What follows takes the value back.
REJECTION = _any(
    rf"(?:is|are|was|\w+'s|be|seems) (?:\w+ )?(?:{_WRONG})|contradict\w+|fails|scratch that|no,? wait"
    r"|(?:\w*not|\w+n't) (?:\w+ )?(?:right|correct|valid|answer|work|true|possible|satisfy)|wait,? no"
    r"|(?<!if )I made an? (?:mistake|error)"
    r"|(?:actually|no|oops|sorry)(?=,? (?:it(?:'s| is| should be) |I meant? )?\W?\d[^=\n]{0,12}$)",
    "不对|算错|错误|舍去|不成立",
)
CONDITION = _any("cannot|(?<!as )if|unless|otherwise|to (?:check|consider|try|test|examine)")
GIVING_UP = _any(
    r"(?:cannot|can't|unable to|possible to|could not|couldn't) (?:be )?(?:solv|determin|tell|answer|fin)\w*"
    r"|do(?: no|n')t know|give up|no idea|stuck|not sure|answer is (?:unknown|unclear|uncertain)",
    "无法|不会做|不知道",
)

# Between two answers

_UNSURE = "maybe|perhaps|possibly|alternatively|otherwise|else|(?:could|might|may|can)(?: also| well)? be"
GUESS = re.compile(
    rf"{_AT_A_WORD}(?i:(?:(?P<or>{OR})|\b(?:{_UNSURE}|unless|if (?:not|that(?:'s| is) wrong)|second guess"
    r"|(?:an)?other (?:possible )?(?:answer|guess|candidate)s?)\b|可能|也许)"
    rf"(?:[ ,]*+(?:{_UNSURE}|it's|it|is|even|actually|the answer|would be|then|是|为)(?![a-z]))*+[ ,:]*+)"
)
CORRECTION = _any(
    r"wait|oops|actually|hmm+|sorry|apolog\w+|correct(?:ion|ing|ed)|(?:I|we) (?:made|forgot|meant)"
    r"|mis(?:\w+ed|read|understood)|re-?(?:check|calculat|comput|evaluat|consider|examin)\w*|scratch that"
    r"|(?:that|this)(?:'s| is| was) (?:wrong|incorrect|not)|no(?=[,.!])|second thought|hold on",
    "等等|不对|算错|更正|纠正|重新",
)
