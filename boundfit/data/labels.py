"""What a label says: which spellings are one, and which mean yes, absent or unknown."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

YES_WORDS = frozenset({"yes", "y", "true", "t"})
NO_WORDS = frozenset({"no", "n", "false", "f"})
MISSING_WORDS = frozenset({".", "-", "--", "?", "na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>"})
_CONTROL_WORDS = NO_WORDS - {"f", "n"} | {"control", "placebo", "untreated", "unexposed", "none"}
_ABSENCE = re.compile(
    r"(no|not|non|never|without|did not|control|placebo|sham)\b.*|controls|ctrl|comparator|absent"
    r"|comparison( group)?|(usual|standard|routine)( of)? care|(care|treatment) as usual"
    r"|wait(ing)? ?list|negative"
)
_UNKNOWN = re.compile(
    r"unknown|unk|missing|unsure|undetermined|dk|(don'?t|do not) know|no (answer|response|data)"
    r"|not (known|sure|stated|recorded|reported|ascertained|answered|available)"
    r"|prefer not to (say|answer)|(refused|declined) to answer"
)
# Beside one other label, as in "accepted" and "declined", these are answers.
_REFUSALS = {"refused", "declined"}


def tidied(text: str) -> str:
    """One spelling for what looks the same. NFKC is kept to widths, as it makes 10² into 102."""
    if not text.isascii():
        text = re.sub("[\uff01-\uffee]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
        text = unicodedata.normalize("NFC", re.sub("[\u00ad\u200b\u2060\ufeff]", "", text))
    return " ".join(text.replace("\0", "").split())


def folded(label: Any) -> str:
    return tidied(str(label)).casefold()


def words_of(label: Any) -> str:
    """A label's words, without the code that Stata puts first, as in "2. No"."""
    text = re.sub(r"^\(?-?\d+[.):] ?(?=[^\W\d])", "", folded(label))
    return re.sub(r"(?<=\w)[_-](?=\w)", " ", text).replace("’", "'")


def yes_label(labels: Sequence[Any]) -> Any:
    """The label that means yes, if the labels are a yes and a no."""
    words = {words_of(label): label for label in labels} if len(labels) == 2 else {}
    yes, no = words.keys() & YES_WORDS, words.keys() & NO_WORDS
    return words[yes.pop()] if yes and no else None


def absent_label(labels: Sequence[Any]) -> Any:
    """The one label that means going without, such as "placebo" or "not exposed"; or None."""
    if (yes := yes_label(labels)) is not None:
        return labels[1 - labels.index(yes)]
    words = {words_of(label): label for label in labels}
    negations = {prefix + word for word in words for prefix in ("un", "non")}
    found = words.keys() & _CONTROL_WORDS or {
        word for word in words if word in negations or _ABSENCE.fullmatch(word)
    }
    return words[found.pop()] if len(found) == 1 else None


def unknown_labels(labels: Sequence[Any]) -> list[Any]:
    """The labels that say only that the value is not known."""

    def unknown(part: str) -> bool:
        return bool(_UNKNOWN.fullmatch(part)) or (part in _REFUSALS and len(labels) > 2)

    return [
        label
        for label in labels
        if folded(label) in MISSING_WORDS - {"-"}
        or all(map(unknown, re.split(r" ?[/,] ?| or ", words_of(label))))
    ]
