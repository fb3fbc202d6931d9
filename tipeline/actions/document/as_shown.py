"""A tag without a format prints 20% and £725.50 where the sheet shows them, and not 0.2 and 725.5."""

import re
from decimal import ROUND_HALF_UP, Decimal

from jinja2 import nodes

from tipeline.actions.document.holes import AS_SHOWN, reference, through
from tipeline.actions.document.leftovers import text_of
from tipeline.sdk import Context, Value, arithmetic, display
from tipeline.sdk.currencies import currency_of, sign_of
from tipeline.tables.common.looks import NumberLook

_TYPED_UNIT = re.compile(r"\s*(%|per ?cent|prozent|euros?\b|pounds?\b|dollars?\b|francs?\b|franken)", re.IGNORECASE)
_CURRENCY_COLUMN = re.compile(r"currency|ccy|währung|devise|symbol", re.IGNORECASE)
_WITHOUT_CENTS = ("JPY", "KRW", "VND", "HUF", "IDR")
_MOST_TYPED_DECIMALS = 4
_NEAR = 8


def print_as_shown(template: nodes.Template) -> None:
    """This changes the tags in the text of the document, but not those in a link's address or in a chart."""
    in_links = {id(each) for block in template.find_all(nodes.FilterBlock) for each in block.find_all(nodes.Output)}
    outputs = [output for output in template.find_all(nodes.Output) if id(output) not in in_links]
    places = [(output, at) for output in outputs for at in range(len(output.nodes))]
    parts = [output.nodes[at] for output, at in places]
    if not any(isinstance(part, nodes.TemplateData) and "<w:t" in part.data for part in parts):
        return
    for number, (output, at) in enumerate(places):
        holder = parts[number] if _is_plain_field(parts[number]) else None
        value = holder.node if isinstance(holder, nodes.Filter) else parts[number]
        if not value or not (found := reference(value)):
            if not isinstance(parts[number], nodes.TemplateData) and not _is_rounded(parts[number]):
                output.nodes[at] = through(parts[number], AS_SHOWN, nodes.Const(None), nodes.Const(""), nodes.Const(0))
            continue
        before = "".join(map(_typed, parts[max(number - 2, 0) : number])).rpartition("</w:p>")[2]
        after = "".join(map(_typed, parts[number + 1 : number + 3])).partition("</w:p>")[0]
        before, after = text_of(before).rstrip(), text_of(after).lstrip()
        has_unit = bool(sign_of(before[-4:]) or sign_of(after[:4]) or _TYPED_UNIT.match(after))
        output.nodes[at] = through(parts[number], AS_SHOWN, value, found[1], nodes.Const(has_unit))


def _is_rounded(node: nodes.Expr) -> bool:
    return isinstance(node, nodes.Filter) and node.name == "round"


def _is_plain_field(node: nodes.Expr) -> bool:
    """A merge field is plain if it has no switch that changes its text."""
    if not isinstance(node, nodes.Filter) or node.name != "_formatted" or len(node.args) < 2:
        return False
    switches = node.args[1]
    return isinstance(switches, nodes.Const) and not re.search(r"\\[#@bf]", switches.value, re.IGNORECASE)


def _typed(node: nodes.Expr) -> str:
    """A tag such as {{ Currency }} stands for a currency's sign."""
    if isinstance(node, nodes.TemplateData):
        return node.data
    names = [each.name for each in (node, *node.find_all(nodes.Name)) if isinstance(each, nodes.Name)]
    names += [each.attr for each in (node, *node.find_all(nodes.Getattr)) if isinstance(each, nodes.Getattr)]
    names += [str(each.value) for each in node.find_all(nodes.Const)]
    return "$" if any(map(_CURRENCY_COLUMN.search, names)) else "…"


def as_shown(run: Context, language: str, printed: Value, value: Value, name: Value, has_unit: bool) -> Value:
    """The sign is left out where the template has its own beside the tag."""
    from babel import Locale, UnknownLocaleError
    from babel.numbers import format_decimal

    if type(value) not in (int, float) or abs(value) >= 1e15 or not (spelled := run.look_of(str(name), value)):
        short = arithmetic.for_reader(value)
        return display(short) if short is not value and printed == display(value) else arithmetic.for_reader(printed)
    sign, decimals = NumberLook.read(spelled)
    number = arithmetic.settled(arithmetic.exact(value).scaleb(2 * (sign == "%")))
    own = max(-int(number.normalize().as_tuple().exponent), 0)
    if not decimals:
        usual = 0 if sign == "%" or currency_of(sign) in _WITHOUT_CENTS else 2
        decimals = max(own, usual) if own <= _MOST_TYPED_DECIMALS else 2
    number = number.quantize(Decimal(1).scaleb(-(decimals := min(decimals, 10))), ROUND_HALF_UP)
    try:
        locale = Locale.parse(language, sep="-")
    except (UnknownLocaleError, ValueError):
        locale = Locale("en")
    figure, minus = format_decimal(abs(number), f"#,##0.{'0' * decimals}".rstrip("."), locale), "-" * (number < 0)
    if has_unit or sign == "%":
        return minus + figure + "%" * (not has_unit)
    if not locale.currency_formats["standard"].pattern.startswith("¤"):
        return f"{minus}{figure}\xa0{sign}"
    return minus + sign + "\xa0" * sign[-1].isalpha() + figure
