"""What English words suggest, where a case or a trace doesn't say it outright."""

import re

# Acts that do harm when done twice. Setting or deleting something twice does none.
_WRITE_VERBS = frozenset(
    {"book", "buy", "charge", "create", "deposit", "pay", "purchase", "refund", "send", "submit"}
    | {"transfer", "withdraw"}
)
_READ_WORDS = frozenset(
    {"calculate", "can", "check", "count", "describe", "details", "eligibility", "eligible"}
    | {"estimate", "fetch", "find", "get", "history", "info", "is", "keys", "list", "load", "look"}
    | {"lookup", "policy", "preview", "query", "quote", "read", "retrieve", "search", "show"}
    | {"status", "validate", "verify", "view"}
)
# Harnesses give agents these for handing in their work, and some ask for it twice.
_HANDING_IN = (["submit"], ["submit", "answer"])
_WORD_IN_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

_LOST_REPLY = re.compile(
    r"time[d _-]*out|deadline|connect|reset|network|broken pipe|hang up|unavailable|gateway"
    r"|internal|unknown (?:error|status|outcome)|no (?:response|reply)|\b5\d\d\b",
    re.IGNORECASE,
)

_REFUSAL = r"no|nope|not|do not|never|cannot|\w+n['’]t|dont|stop|wait|hold on|before|declined?"
_AGREEMENT = (
    r"yes|yeah|yep|yup|^y$|sure|confirm(?:ed)?|approved?|agreed?|proceed|correct|true|no problem"
    r"|go ahead|go for it|do it|please do(?! not)|sounds (?:good|great)|that works"
)
# These agree, unless they only lead into a refusal: "OK, don't" or "Of course not".
_OPENING = r"ok|okay|alright|all right|absolutely|certainly|definitely|of course"
# The same words, used to ask: "Are you sure?" or "What happens if I confirm?"
_ASKING = (
    r"(?:you|make|please) (?:sure|confirm)|(?:correct|true|ok|okay)(?=\?)"
    r"|(?:what|how|why|is it|(?:can|do|if|should) i)\b[^.!?,]{0,200}(?=\?)"
)
_DECISIVE = re.compile(
    rf"\b(?:{_ASKING}|(?P<agrees>{_AGREEMENT}|(?:{_OPENING})(?![\s,]+(?:{_REFUSAL})\b))"
    rf"|(?P<refuses>{_REFUSAL}|false))\b"
)


def looks_like_a_write(tool: str) -> bool:
    words = [word.lower() for word in _WORD_IN_NAME.findall(tool)]
    if not words or words in _HANDING_IN or _READ_WORDS.intersection(words):
        return False
    # Last in a name, "issue" and "place" are things, as in close_issue.
    verbs = _WRITE_VERBS.intersection(words) or {"issue", "place"}.intersection(words[:-1])
    return bool(verbs) or words[-1] == "payment"


def is_lost_reply(error: str) -> bool:
    """Whether, after this error, nobody knows if the call took effect."""
    return bool(_LOST_REPLY.search(error))


def agrees(reply: str) -> bool | None:
    """The first decisive word counts. None if there is none."""
    for phrase in _DECISIVE.finditer(reply.strip().lower()):
        if phrase.lastgroup:
            return phrase.lastgroup == "agrees"
    return None
