"""Generates workflows that mix loops, `once`, approvals, sub-workflows, open workbooks, step retries and sends.

Every effect leaves a mark of the form `step|who|item|pass|amount`, so that the files and the inbox show what was done.
"""

import itertools
from dataclasses import dataclass

from tests.runs.steps import append, approval, call, each, group, inputs, put, read, step, steps

ITEMS = ["a", "b", "c", "d"]
_PASSED = {"who": "string", "amount": "number", "x": "string", "y": "string"}
_SAVE = step("spreadsheet.save", 'workbook: "{= book =}", path: book.xlsx')
_OPEN_ITEMS = [
    step("table.read", "path: todo.csv", "destination: todo"),
    step("table.filter", 'rows: "{= todo =}", where: row.State == empty', "destination: todo"),
    put("names", "{= todo | map: 'Name' =}"),
]
_MARK = step("table.update", 'path: todo.csv, key: {Name: "{{ x }}"}, values: {State: begun}')
"""It takes its item off the list of later runs, wherever it stands among the item's steps."""


@dataclass(frozen=True)
class Effect:
    name: str
    kind: str
    """send, line, row, cell or draw."""
    passes: tuple
    approval: str | None
    """The name of the last approval before it."""


class Mixed:
    def __init__(self, chance, inbox):
        self._chance, self._inbox, self._numbers = chance, inbox, itertools.count(1)
        self.once, self._has_book = chance.random() < 0.5, chance.random() < 0.5
        self.effects, self._called, self._approval = {}, {}, None
        self._variables = inputs(**_PASSED, **{"book": "workbook"} if self._has_book else {})
        self.rewrites_notes = chance.random() < 0.4
        self._main = self._steps()

    def write(self, flows):
        (flows.folder / "todo.csv").write_text("Name,State\n" + "".join(f"{item},\n" for item in ITEMS))
        for name, body in self._called.items():
            flows.write(steps(*body), name=name, variables=self._variables)
        flows.write(steps(*self._main), variables=inputs(who="string", amount="number"))

    def _steps(self):
        chance = self._chance
        before, after = [], []
        if self.rewrites_notes:
            before.append(read("notes.txt", "notes"))
            after.append(step("file.write", 'src: notes.txt, data: "{{ notes }}end {{ _run.id }};"'))
        if chance.random() < 0.3:
            before.append(self._ask("*"))
        body = [put("y", "-"), *([self._ask("{{ x }}")] if chance.random() < 0.3 else [])]
        body += self._block(2, ("-",)) + self._block(1, ("-",))
        if self._has_book:
            opens, saves = chance.choice([(before, after), (before, body), (body, body)])
            body.insert(chance.randint(2, len(body)), self._effect("cell", ("-",)))
            opens.insert(0, step("spreadsheet.open", "path: book.xlsx", "destination: book"))
            saves.append(_SAVE)
            body += [self._gate()] * (chance.random() < 0.3)
        more = "onError: nextItem" * (chance.random() < 0.5)
        items, says_once = str(ITEMS), self.once
        if self.once and chance.random() < 0.5:
            before += _OPEN_ITEMS
            body.insert(chance.randint(1, len(body)), _MARK)
            items, says_once = "names", chance.random() < 0.5
        return [*before, each(items, *body, params="once: true" * says_once, more=more), *after]

    def _block(self, depth, passes):
        return [self._step(depth, passes) for _ in range(self._chance.randint(1, 3))]

    def _step(self, depth, passes):
        chance = self._chance
        kinds = ["send", "send", "line", "row", "draw", "gate", *["cell"] * self._has_book]
        kind = chance.choice(["retry", "call", "loop"] if depth and chance.random() < 0.45 else kinds)
        if kind == "gate":
            return self._gate()
        if kind == "retry":
            return group(*self._block(depth - 1, passes), more="retry: {times: 2}")
        if kind == "call":
            name = f"inner{next(self._numbers)}"
            self._called[name] = self._block(depth - 1, passes)
            props = ", ".join(f'{name}: "{{= {name} =}}"' for name in [*_PASSED, *["book"] * self._has_book])
            return call(name, f"props: {{{props}}}", "retry: {times: 1}" * (chance.random() < 0.3))
        if kind == "loop" and len(passes) == 1:
            loop = each("[p, q]", *self._block(depth - 1, ("p", "q")), name="y", label="")
            return group(loop, put("y", "-"))
        return self._effect("send" if kind == "loop" else kind, passes)

    def _gate(self):
        """Fails for one item until the operator has mended the cause."""
        return step("file.read", "src: mended.txt", f"when: x == '{self._chance.choice(ITEMS)}'")

    def _ask(self, item):
        self._approval = f"ask{next(self._numbers)}"
        return approval(f"{self._approval}|{{{{ who }}}}|{item}|{{{{ amount }}}}")

    def _effect(self, kind, passes):
        name = f"{kind}{next(self._numbers)}"
        self.effects[name] = Effect(name, kind, passes, self._approval)
        mark, label = f"{name}|{{{{ who }}}}|{{{{ x }}}}|{{{{ y }}}}|{{{{ amount }}}}", f"label: {name}"
        if kind == "send":
            return self._inbox.post(mark, label + ", retry: {times: 1}" * (self._chance.random() < 0.3))
        if kind == "line":
            return append(f"{mark};", "log.txt", label)
        if kind == "row":
            return step("table.write", f'path: ledger.csv, mode: append, rows: [{{Mark: "{mark}", By: run}}]', label)
        if kind == "cell":
            return step("spreadsheet.appendRow", f'workbook: "{{= book =}}", sheet: Sheet, values: ["{mark}"]', label)
        count = put("_global.n", "{= _global.n | plus: 1 =}")
        return group(count, append(f"{mark}#{{{{ _global.n }}}};", "numbers.txt", label))
