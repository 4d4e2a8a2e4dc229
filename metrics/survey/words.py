"""What the headings and cells of a survey mean, as people and spreadsheets of several locales spell them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_ROLES = {
    "customer": "customer|client|user|participant|respondent|rater|person|name|email|e mail|email address|id|kunde|"
    "teilnehmer|cliente|nom|nombre",
    "design": "design|logo|question|artwork|motif|motiv|frage|dessin|diseno|disegno",
    "preview": "preview|previewed|with preview|saw preview|condition|phase|round|stage|vorschau|apercu|vista previa",
    "style": "style|reference|embroidery|embroidery style|method|model|option|item|stil|estilo|stile",
    "rank": "rank|ranking|place|position|order|rang|platz|classement|puesto",
}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_PLACE_WORDS = "choice|rank|place|pick|top|preference|favourite|favorite|wahl|platz|rang|choix|opcion|scelta"
_ASKING = r"^((what|which|who|is|s|was|are|please|enter|your|the) )+"  # as in What is your first choice?
_NUMBER = r"(\d{1,4}) ?(st|nd|rd|th|er|re|e|o|a)?"
_SHOWN = "yes|y|1|true|with|w|after|shown|preview|ja|oui|si|sim|mit|avec|con|wahr|vrai|verdadero|vero|verdadeiro|waar|"
_SHOWN += "sant|sand|sann|tosi|prawda|pravda|igaz|dogru|истина|да|是|はい"
_HIDDEN = "no|n|0|false|without|w o|wo|before|none|nein|non|nao|nee|ohne|sans|sin|falsch|faux|falso|onwaar|falskt|"
_HIDDEN += "falsk|usann|epatosi|fałsz|nepravda|hamis|yanlıs|ложь|нет|否|いいえ"


def tidy(cell: str) -> str:
    """A name without the spaces, invisible marks and decimal zeros that a spreadsheet may add."""
    text = " ".join(re.sub("[\u200b\u200e\u200f\ufeff]", "", unicodedata.normalize("NFC", cell)).split())
    return re.sub(r"^(\d+)([.,]0+)?([Ee]\+0+)?$", r"\1", text)


@lru_cache(4096)
def name_key(name: str) -> str:
    """The same for names that differ only in letter case, full-width forms or a closing stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".,; ") or name


def is_total(row: Sequence[str]) -> bool:
    return _words(row[0]) in ("total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "average", "mean")


@lru_cache(4096)
def _words(cell: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", cell) if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", "".join(letters)).casefold()))


def grid_item(heading: str) -> str:
    """`Satin`, of a form's grid question `Rank these [Satin]`. Any other heading stays as it is."""
    found = re.fullmatch(r"[^\[\]]+\[([^\[\]]+)\]", heading)
    return found[1].strip() if found else heading


def role_of(heading: str) -> tuple[str, int] | None:
    """The column's role, and how well the heading names it (0 is best)."""
    words = re.sub(_ASKING, "", _words(heading))
    for role, spelled in _ROLES.items():
        names = [name.replace(" ", "") for name in spelled.split("|")]
        for candidate in (words, re.sub(r" ?(id|name|no|nr|number|shown)$", "", words)):
            if (joined := candidate.replace(" ", "")) in names:
                return role, names.index(joined)
    return None


@lru_cache(4096)
def place_of(text: str) -> int | None:
    """The place that `2`, `2nd`, `Second choice` or `Rank 2` names."""
    if re.search(r"\d[.,]\d|^[-−]", text):
        return None
    words = re.sub(_PLACE_WORDS, "", re.sub(_ASKING, "", _words(text))).strip()
    number = re.fullmatch(_NUMBER, words)
    return _ORDINALS.index(words) + 1 if words in _ORDINALS else (int(number[1]) or None) if number else None


def saw_preview(cell: str) -> bool | None:
    words = re.sub(r" preview$", "", _words(cell))
    return True if words in _SHOWN.split("|") else False if words in _HIDDEN.split("|") else None


def is_blank(cell: str) -> bool:
    return cell.casefold() in ("", "-", "–", "—", "n/a", "#n/a", "na", "null")


def is_anonymous(cell: str) -> bool:
    return is_blank(cell) or cell.casefold() in ("anonymous", "anonym", "anonyme", "anónimo", "anonimo", "匿名")
