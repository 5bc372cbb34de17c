"""The words before a short answer that may be skipped: "The capital is", "It was built in".

The shapes are an allowlist, so "Some say it is Paris" is read whole. The lead-in is found without the gold,
so one that misleads ("The excluded city is") earns no more than the bare answer would.
"""

import re

_WORD = (
    r"(?:(?!(?:not|no|never|n?or|if|unless|maybe|perhaps|either|wrong\w*|incorrect\w*|false\w*|\w+n't) )"
    r"[^\s;?]++ )"
)
_OPENER = (
    r"(?:so|thus|therefore|hence|(?:in|as of|based on|according to) [^,;\n]{1,80}+), "
    r"|so |I (?:think|believe) (?:that )?"
)
_SUBJECT = (
    # A noun phrase, known by its first word or by a possessive.
    rf"(?:(?:the|an?|another|this|that|his|her|its|their|my|our) |{_WORD}{{0,2}}?(?=\w++['’]s? ))"
    rf"{_WORD}{{0,30}}?"
    # A pronoun, or a name.
    rf"|(?:it|s?he|they|there) |(?:(?=(?-i:[A-Z])|[\"“]){_WORD}){{1,5}}?"
)
_VERB = r"(?-i:is|are|was|were|(?:would|will|must) be):? "
# What ties the answer to the subject: "played by", "born in", "called".
_LINK = (
    r"(?:(?:first |originally )?(?:[a-z]+(?:ed|en)|born|built|sung|held|found|made|set) )?(?:in|on|at|by) "
    r"|called |named |known as "
)
_LEAD_IN = re.compile(
    rf"(\**+(?:{_OPENER})?+(?:(?:{_SUBJECT}){_VERB}|it['’]s |[^\s不非没错或]{{0,40}}?是))(?-i:{_LINK})?"
    rf"|(\**+(?:{_OPENER})?+)(?:in |on |by )?",
    re.IGNORECASE,
)


def without_lead_in(text: str) -> tuple[str, str]:
    """Return the answer with and without its preposition: "in 1969" and "1969" for "It was in 1969"."""
    lead_in = _LEAD_IN.match(text)
    assert lead_in
    return text[len(lead_in[1] or lead_in[2]) :], text[lead_in.end() :]
