"""What labels and headings say, in many languages. A word is one piece of evidence; it never decides alone."""

import re
import string
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache
from typing import Literal, NamedTuple, TypeAlias

Meaning: TypeAlias = Literal["total", "hint", "result", "statistic", "balance", "opening or closing balance"]
Subject: TypeAlias = Literal["code", "money", "measure", "count", "date"]

_LONGEST_LABEL = 80
_SEPARATORS = str.maketrans(dict.fromkeys(string.punctuation + string.digits + "–—’：（）", " ") | {"ı": "i", "ł": "l"})
_ACCENTS = re.compile("[\u0300-\u036f]")


def plain(text: str) -> str:
    """In small letters, without accents, digits and punctuation."""
    text = text.casefold()
    return (text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).translate(_SEPARATORS)


def _words(text: str) -> frozenset[str]:
    return frozenset(plain(text).split())


_TOTAL = _words(
    "total totals subtotal subtotals grandtotal sum subsum totaux totales totale totali subtotale totais totaal "
    "subtotaal eindtotaal totalt somme somma suma soma som summa delsumma summe summen gesamt insgesamt zusammen "
    "ergebnis ialt yhteensä välisumma kokku kopā viso samtals razem ogółem łącznie celkem součet mezisoučet spolu "
    "celkom összesen összes részösszeg végösszeg ukupno skupaj gjithsej toplam aratoplam jumlah tổng σύνολο "
    "υποσύνολο итого итог всего подытог разом всього усього общо المجموع الإجمالي مجموع إجمالي جمع סהכ कुल σ "
    "∑ укупно mindösszesen warenwert endbetrag rechnungsbetrag zahlbetrag"
)
# Languages that join words, or put no spaces between them.
_TOTAL_WITHIN = re.compile(
    plain("合計 合计 小計 小计 総計 總計 总计 累計 累计 集計 汇总 합계 소계 총계 รวม").replace(" ", "|")
    + r"|\w*summen?\b|\bgesamt\w*|\w+(?:ergebnis|total)\b|\b(?:zwischen|deel|tussen)tota\w+|\btotaal\w+"
)
_DUE = ("amount due", "amount payable", "amount to pay", "amount claimed", "to be refunded", "to be reimbursed")
_STEMS = (
    *_DUE,
    *plain("計 计 汇总 계 รวม summe gesamt ergebnis tota durchschnitt").split(),
    "s a l d o",
    "t o t a l",
    "s u m m e",
)
_INCOMES = _words("income earnings sales revenue revenues net operating taxable")
_STATISTIC = _words(
    "average avg mean median count highest lowest minimum maximum durchschnitt mittelwert anzahl moyenne promedio "
    "gemiddelde średnia keskiarvo medelvärde gennemsnit průměr átlag ortalama среднее"
)
_RESULT = _words(
    "profit loss margin ebit ebitda ebt surplus deficit rohertrag rohgewinn gewinn verlust jahresüberschuss "
    "deckungsbeitrag marge résultat bénéfice margen resultado beneficio utilidad lucro utile risultato margine winst"
)
_INCOME = re.compile(r"\b(gross|operating|taxable) (income|earnings|sales|revenues?)\b")
_SPACED_OUT = re.compile(r"(?<=\b\w) (?=\w\b)")
_BALANCE = _words(
    "balance bal saldo solde übertrag vortrag primo ultimo riporto kontostand bakiye bakiyesi egyenleg zůstatek "
    "остаток сальдо υπόλοιπο"
)
_OPENING_OR_CLOSING = _words(
    "opening closing beginning starting ending previous final initial brought carried forward fwd b c f d start end "
    "alter neuer letzter vormonat vorjahr ancien nouveau précédent départ inicial anterior iniziale finale vorig oud "
    "nieuw początkowe końcowe ingående utgående počáteční konečný açılış kapanış nyitó záró входящий исходящий "
    "начальный конечный last prior"
)
_CARRIED = _words(
    "saldovortrag anfangssaldo endsaldo schlusssaldo startsaldo eröffnungssaldo abschlusssaldo anfangsbestand "
    "endbestand beginsaldo eindsaldo alkusaldo loppusaldo primosaldo ultimosaldo "
    "期首残高 期末残高 繰越 前月繰越 次月繰越 期初余额 期末余额"
)
_FORWARD = ({"carried", "forward"}, {"brought", "forward"}, {"a", "reporter"}, {"suma", "y", "sigue"})
_ABBREVIATED_FORWARD = re.compile(r"(?<![\w/-])[bc]/(?:f|fwd)(?![\w/-])", re.IGNORECASE)
_SHORT_FOR_FORWARD = [*map(_words, ("b/f", "c/f", "b/fwd", "c/fwd", "report à nouveau", "à nouveau", "EB-Wert"))]
_SHORT_FOR_FORWARD += map(_words, ("account rendered", "previous statement", "last statement"))
_FILLERS = _words(
    "grand sub sous general generale geral genel ara parcial parziale overall all alle net gross neto bruto netto "
    "brutto ht ttc incl excl inkl exkl vat tax mwst amount due page seite year month week day period quarter q ytd "
    "to date account of for the as at on per by am vom zum für de du des au del al i iš do za по общий cộng eur usd "
    "gbp chf € £ rows this invoice facture rechnung factura order items records zu unseren ihren gunsten lasten"
)
TAXES = _words(
    "vat tax taxes taxe gst hst pst qst tps tvq cgst sgst igst mwst ust steuer mehrwertsteuer umsatzsteuer tva iva btw "
    "moms mva alv dph kdv ptu áfa ddv pdv pvm pvn impuesto impuestos imposta imposto igic ндс пдв φπα 消費税 增值税"
)
_ANY_TAX = _words("tax taxes taxe steuer impuesto impuestos imposta imposto")
_OF_TAXES = _words(
    "sales value added state county local federal provincial amount standard reduced rate estimated included plus add "
    "zzgl inkl incl enthaltene gesetzl gesetzliche betrag montant importe"
)
_SETTLEMENTS = _words(
    "rounding round rounded rundung rundungsdifferenz arrondi arrotondamento redondeo afronding öresavrundning "
    "zaokrouhlení paid payment payments prepaid deposit received anzahlung bezahlt gezahlt acompte payé pagado acconto "
    "betaald cash tendered change"
)
_CHARGES = _words(
    "discount shipping delivery rabatt skonto versand remise descuento sconto carriage less returns commission "
    "provision versandkosten fracht freight postage packing surcharge porto verpackung"
)
_ADJUSTMENTS = TAXES | _CHARGES | _words("rounding paid deposit anzahlung acompte")
_WITH_TAX = re.compile(r"\w +(incl|inkl|excl|exkl|zzgl|including|excluding|plus)\b")
_COMPARISONS = _words("difference variance movement remaining differenz abweichung écart diferencia verschil")
_ALL = _words("all alle overall tous todos ytd cumulative cumul kumuliert")
_KNOWN = (
    _ALL
    | _TOTAL
    | _RESULT
    | _STATISTIC
    | _BALANCE
    | _CARRIED
    | {"forward", "reporter", "sigue", "f", "fwd", "nouveau", "eb", "rendered", "statement"}
)

_SUBJECTS: dict[Subject, frozenset[str]] = {
    "date": _words("date datum fecha datetime timestamp"),
    "code": _words(
        "pos position version code section chapter clause paragraph wbs no nr num number nummer numéro id ref "
        "reference item step release account konto oz kapitel abschnitt ziffer article artikel sku ean gtin upc isbn "
        "barcode iban zip postcode plz phone tel dial prefix vorwahl código codice firmware outline"
    ),
    "money": _words(
        "amount total sum summe betrag montant importe importo bedrag belopp valor kwota balance saldo saldos solde "
        "bestand kontostand revenue umsatz sales cost costs kosten salary gehalt budget debit credit net gross netto "
        "brutto fee shipping freight paid"
    ),
    "measure": _words(
        "price preis prix precio prezzo rate kurs taux factor faktor ratio weight gewicht poids peso kg km litre "
        "litres liter hours stunden length width height lat latitude lon lng longitude score"
    ),
    "count": _words("qty quantity menge quantité cantidad count anzahl units value wert"),
}
_DITTO_SIGNS = [*'"〃″”“„', *(sign + gap + sign for sign in "\"',’‘‚´`′" for gap in ("", " "))]
_DITTO_WORDS = ["ditto", "ditto.", "dito", "dto.", "do.", "idem", "as above", "same as above"]
DITTO_MARKS = frozenset(
    [f"{dash}{sign}{dash[::-1]}" for sign in [*_DITTO_SIGNS, "do"] for dash in ("", "-", "- ", "--", "–", "– ", "—")]
    + [spelled for word in [*_DITTO_WORDS, "-do-"] for spelled in (word, word.capitalize(), word.title(), word.upper())]
)
_PLACEHOLDER = re.compile(
    r"[-–—*=_]+|[?/.x]{1,3}|"
    r"n[./]? ?[adv]\.?|k\. ?a\.?|s/[ond]|tb[acd]|null|none|nil|nan|unknown|#[^\W\d][\w/]*[!?]?|#+",
    re.IGNORECASE,
)


class RowLabel(NamedTuple):
    meaning: Meaning
    rest: frozenset[str]
    """Its words that have no such meaning: "north" in "North Total", "energies" in "Total Energies"."""


def labels_among(texts: Collection[str]) -> dict[str, RowLabel]:
    """Those that speak of a total or a balance. Most columns have none, and take one pass."""
    short = [text for text in texts if len(text) <= _LONGEST_LABEL and "\0" not in text]
    joined = plain(" \0 ".join(short))
    found = [*(_KNOWN | _INCOMES).intersection(joined.split()), *(stem for stem in _STEMS if stem in joined)]
    if not found:
        return {}
    has_one = re.compile("|".join(map(re.escape, found))).search
    likely = (text for text, words in zip(short, joined.split("\0"), strict=True) if has_one(words))
    return {text: label for text in likely if (label := label_of(text))}


def is_adjustment(label: str) -> bool:
    """Such as the tax or a discount under an invoice's subtotal."""
    return "%" in label or not _ADJUSTMENTS.isdisjoint(plain(label).split())


def is_comparison(label: str) -> bool:
    """Such as "Variance", under a total and a budget."""
    return not _COMPARISONS.isdisjoint(words_of(label))


def _names_tax(label: str) -> bool:
    """Unlike "Shipping incl. VAT"."""
    words = (text := plain(label)).split()
    return not TAXES.isdisjoint(words) and words[0] not in _CHARGES - {"less"} and not _WITH_TAX.search(text)


def is_plain_tax(label: str) -> bool:
    """Unlike "Road tax", which may be one of the rows."""
    return _names_tax(label) and ("%" in label or words_of(label) <= TAXES | _OF_TAXES)


def is_levy(label: str) -> bool:
    """Such as "City tax 5%", which is a cost of its own, unlike VAT or sales tax."""
    is_general = _words(label) & (TAXES - _ANY_TAX | {"sales", "value"})
    return not is_general and bool(words_of(label) - TAXES - _OF_TAXES - {"less", "goods"})


def is_settlement(label: str) -> bool:
    """A payment or a rounding, which changes what is due but not what was bought."""
    words = words_of(label)
    return bool(words & _SETTLEMENTS) and not words & _CHARGES - {"less"} and not words & {"fee", "charge"}


def words_of(text: str) -> frozenset[str]:
    return _words(text[:_LONGEST_LABEL]) - _FILLERS


@lru_cache(1000)
def label_of(text: str) -> RowLabel | None:
    if len(text) > _LONGEST_LABEL:
        return None
    text = plain(_ABBREVIATED_FORWARD.sub("carried forward", text))
    without, count = _TOTAL_WITHIN.subn(" ", _SPACED_OUT.sub("", text) if len(text.split()) > 4 else text)
    words = set(without.split())
    rest = frozenset(words - _KNOWN - _FILLERS - _months())
    if words in _SHORT_FOR_FORWARD:
        return RowLabel("opening or closing balance", frozenset())
    is_carried = words & _CARRIED or any(phrase <= words for phrase in _FORWARD)
    if is_carried or (words & _BALANCE and words & _OPENING_OR_CLOSING):
        return RowLabel("opening or closing balance", rest - _OPENING_OR_CLOSING - {"a", "y", "from"})
    if " ".join(text.split()) in _DUE:
        return RowLabel("total", frozenset())
    if count or words & _TOTAL:
        return RowLabel("total", rest)
    if words & _RESULT or text.lstrip().startswith("net ") or _INCOME.search(text):
        return RowLabel("result", rest - _INCOMES)
    if words & _BALANCE:
        return RowLabel("balance", rest)
    if words & _STATISTIC or "durchschnitt" in text:
        return RowLabel("statistic", rest)
    return RowLabel("hint", rest) if _ALL.intersection(text.split()[:1]) else None


def is_period(text: str) -> bool:
    """Such as "March 2026", "Q1" or "Week 12"."""
    words = _words(text[:_LONGEST_LABEL])
    return bool(words) and words <= _months() | {"q", "quarter", "week", "kw", "month", "period"}


@cache
def _months() -> frozenset[str]:
    from tipeline.tables.common.dates import month_numbers

    return _words(" ".join(month_numbers("")))


@lru_cache(1000)
def subject_of(heading: str) -> Subject | None:
    """What a column holds, as far as its heading tells: "Item no." a code, "No. of hours" a measure."""
    words = plain(re.sub("(?<=[a-z])(?=[A-Z])", " ", heading[:_LONGEST_LABEL])).split()
    if words[-2:] == ["to", "date"]:
        return "money"
    if words[:2] in (["number", "of"], ["no", "of"]):
        words[:2] = ["count"]
    subjects = [subject for word in words for subject, known in _SUBJECTS.items() if word in known]
    if not subjects:
        endings: dict[Subject, tuple[str, ...]] = {
            "code": ("nummer", "nr"), "date": ("datum",), "money": ("betrag", "summe"), "measure": ("preis",)
        }  # fmt: skip
        subjects = [subject for word in words for subject, ends in endings.items() if word.endswith(ends)]
    if words[:1] == ["date"] or words[:1] == ["fecha"]:
        return "date"
    return subjects[-1] if subjects else None


def is_placeholder(text: str) -> bool:
    """Such as n/a, a dash or #DIV/0!, which stand where a value is missing."""
    return len(text) < 20 and _PLACEHOLDER.fullmatch(text) is not None
