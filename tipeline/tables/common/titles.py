"""What the wording of a title tells."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from tipeline.sdk import Value
from tipeline.tables.common.words import label_of, plain, words_of

Level: TypeAlias = dict[int, Value]
"""By row, what the titles of one rank say of it."""

_LONGEST_HEADER = 300
WHOSE = "(supplier|vendor|purchase|sales|customer|bill|card)"
REFUNDS = re.compile(
    rf"(less )?({WHOSE} )?"
    r"(credit ?(note|memo)s?|credits|refunds?|returns|(goods |items )?returned|retouren|gutschrift(en)?|avoirs?)"
)
PAGE_NUMBER = re.compile(r"(page|seite|página|pagina)\W+\d+(\W+\w*\W*\d+)?", re.IGNORECASE)
FOOTER = re.compile(r"(printed|generated|exported|prepared|approved|checked|signed|gedruckt|erstellt|imprimé)\b", re.I)
STAMP = re.compile(FOOTER.pattern + r"\s*(:|\d|(on|at|by|am|von|le|today)\b)", re.IGNORECASE)
"""Unlike "Prepared foods"."""
_CONTINUED = re.compile(
    r"\W*\b(continued|cont(['’]?d|\.)|fortsetzung|forts\.|vervolg)(\W*$| (on|from|overleaf|auf|von)\b.*)|\(suite\)",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"\W*(tel|phone|telephone|telefon|fax|e-?mail|contact|attn|terms|credit limit|vat (no|reg)|iban|note)\b[ .]*[:\d+(]"
    r"|.*(\w@\w|\b(on (hold|stop)|disputed|see \w+|gesperrt|siehe)\b)",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"[(*]|.*(!|[a-z]{4}\.)$|.*\b(paid|late|early|overdue|cancell?ed|checked|chased?|left|moved|sent|awaiting|please|not"
    r"|is|was|were|will|to be|bezahlt|storniert|bitte|nicht|wird|wurde)\b",
    re.IGNORECASE,
)


def is_refund_title(text: str) -> bool:
    return REFUNDS.fullmatch(" ".join(plain(text).split())) is not None


def title_text(cells: Iterable[str]) -> str:
    """Without what changes from page to page."""
    text = " ".join(cell for cell in cells if not STAMP.match(cell.strip()))
    rest = _CONTINUED.sub("", PAGE_NUMBER.sub("", text)) if len(text) < _LONGEST_HEADER else text
    return " ".join((rest if rest == text else rest.strip(" -–,|")).split())


def is_remark(text: str) -> bool:
    """Such as a telephone number or "On hold", which is said of a name and is none itself."""
    return bool(_REMARK.match(text[:200]))


def reads_as_note(text: str) -> bool:
    """Such as "Paid late", which says something where a title only names."""
    return len(text.split()) > 1 and not text.istitle() and not text.isupper() and bool(_NOTE.match(text[:200]))


def start_anew(sections: Sequence[Sequence[str]], titles: Iterable[str]) -> bool:
    """Whether a column goes through the same things, such as weekdays, under each of the titles that stand in it."""
    distinct = [set(section) - {""} for section in sections]
    if len(sections) < 2 or any(len(own) < len(section) for own, section in zip(distinct, sections, strict=True)):
        return False
    return all(own & distinct[0] for own in distinct) and set().union(*distinct).isdisjoint(titles)


def is_total_of(label: str, title: str) -> bool:
    """As "Total Alder" is of "Alder Ltd"."""
    said = found.rest if (found := label_of(label)) else words_of(label)
    name = words_of(title)
    return bool(said and name) and (said <= name or name <= said)
