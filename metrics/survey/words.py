"""What single cells of a survey mean."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from ...support.tables import without_zero_decimals

_ROLES = {
    "customer": "customer|client|user|participant|respondent|rater|person|name|email|e mail|email address|id",
    "design": "design|logo|question|artwork|motif",
    "preview": "preview|previewed|with preview|saw preview|condition|phase|round|stage",
    "style": "style|reference|embroidery|embroidery style|method|model|option|item",
    "amount": "quantity|qty|amount|count|age",
}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_PLACE_WORDS = r"\b(choice|rank|ranking|place|pick|top|preference|favou?rite)"
_ASKING = r"^((what|which|who|is|s|was|are|please|enter|your|the) )+"  # as in What is your first choice?
# Spreadsheets translate TRUE and FALSE when they save.
_SHOWN = "yes|y|1|true|with|w|after|shown|preview|wahr|vrai|verdadero|vero|verdadeiro|waar"
_HIDDEN = "no|n|0|false|without|w o|wo|before|none|falsch|faux|falso|onwaar"


def tidy(cell: str) -> str:
    """A name without the spaces, invisible marks and decimal zeros that a spreadsheet may add."""
    text = " ".join(re.sub("[\u200b\u200e\u200f\ufeff]", "", unicodedata.normalize("NFC", cell)).split())
    return without_zero_decimals(text)


@lru_cache(4096)
def name_key(name: str) -> str:
    """The same for names that differ only in letter case, full-width forms or a closing stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".,; ") or name


def is_total(row: Sequence[str]) -> bool:
    return _words(row[0]) in ("total", "totals", "grand total", "sum", "average", "mean")


@lru_cache(4096)
def _words(cell: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", cell))
    return re.sub(_ASKING, "", " ".join(re.findall(r"[^\W_]+", spaced.casefold())))


def grid_item(heading: str) -> str:
    """`Satin`, of a form's grid question `Rank these [Satin]`. Any other heading stays as it is."""
    found = re.fullmatch(r"[^\[\]]+\[([^\[\]]+)\]", heading)
    return found[1].strip() if found else heading


def role_of(heading: str) -> tuple[str, int] | None:
    """The column's role, and how well the heading names it (0 is best)."""
    words = _words(heading)
    for role, spelled in _ROLES.items():
        names = spelled.replace(" ", "").split("|")
        for candidate in (words, re.sub(r" ?(id|name|no|nr|number|shown)$", "", words)):
            if (joined := candidate.replace(" ", "")) in names:
                return role, names.index(joined)
    return None


@lru_cache(4096)
def place_of(text: str) -> int | None:
    """The one number in `2`, `2nd`, `②`, `Second choice` or `2. Wahl`."""
    words = _words(text)
    numbers = [int(digits[:9]) for digits in re.findall(r"\d+", words)]
    numbers += [_ORDINALS.index(word) + 1 for word in words.split() if word in _ORDINALS]
    return (numbers[0] or None) if len(numbers) == 1 and not text.startswith(("-", "−")) else None


def speaks_of_rank(heading: str) -> bool:
    """As `Please rank these`, `2nd` and `Second` do, and `Style 2` and `First name` do not."""
    words = _words(heading)
    return bool(re.search(_PLACE_WORDS, words) or re.fullmatch(r"\d+(st|nd|rd|th)", words) or words in _ORDINALS)


def listed(cell: str) -> list[str]:
    """The names in a cell such as `Satin > Chain`."""
    marks = r"[-=–—]*>+|[;|→⇒➔➜＞]"
    names = re.split(marks if re.search(marks, cell) else ",", cell)
    return [name for name in map(str.strip, names) if not is_blank(name)]


def saw_preview(cell: str) -> bool | None:
    words = re.sub(r" preview$", "", _words(cell))
    return True if words in _SHOWN.split("|") else False if words in _HIDDEN.split("|") else None


def is_blank(cell: str) -> bool:
    return cell.casefold() in ("", "-", "–", "—", "n/a", "#n/a", "na", "null")


def is_unranked(cell: str) -> bool:
    return is_blank(cell) or cell == "0"
