import random

from tests.actions.conftest import Asked
from tests.support.pdf_tables import random_look, table_pdf

NAMES = ["Harbour Ltd", "Birch & Sons", "Crème Café", "Rent", "Paper A4, 500 sheets", "Dock 7 repairs", "Ann Lee"]
MORE = ["order 4711", "Second delivery", "Ref. 2026/88", "with thanks"]


def known_table(chance):
    """Headings and rows, with wrapped and empty cells."""

    def amount():
        return f"{chance.randint(-9000, 400_000) / 100:,.2f}"

    def text():
        return "\n".join([chance.choice(NAMES), *chance.sample(MORE, chance.choice([0, 0, 0, 1, 2]) * wraps)])

    wraps = chance.random() < 0.6
    makers = {
        "Date": lambda: f"{chance.randint(1, 28):02}.03.2026",
        "Paid to": text,
        "Ref": lambda: chance.choice(["", f"R{chance.randint(1, 999)}", f"R{chance.randint(1, 999)}"]),
        "Qty": lambda: str(chance.randint(1, 120)),
        "Net\namount" if chance.random() < 0.3 else "Amount": amount,
        "Remark": lambda: chance.choice(["", "", "Checked", "Late"]),
    }
    names = [name for name in makers if name.endswith(("to", "mount")) or chance.random() < 0.6]
    return [names, *([makers[name]() for name in names] for _ in range(chance.randint(2, 25)))]


def as_read(rows):
    names = [name.replace("\n", " ") for name in rows[0]]
    return [dict(zip(names, row, strict=True)) for row in rows[1:]]


def tables_in(act, content, **params):
    (act.folder / "a.pdf").write_bytes(content)
    return act("pdf.extractTables", path="a.pdf", **params)


def test_known_rows_in_any_style_are_read_right_or_stop(act):
    stopped = []
    for seed in range(150):
        chance = random.Random(seed)
        rows, look = known_table(chance), random_look(chance)
        content = table_pdf(rows, look, above=["Statement 7", "For March"], below=["Thank you for your business."])
        try:
            assert tables_in(act, content) == [as_read(rows)], (seed, look)
        except Asked:
            stopped.append(seed)
    assert len(stopped) <= 3
