"""What must be true of the inbox and the files, whatever has happened to the runs of a mixed workflow."""

import csv
from collections import Counter

import openpyxl

from tests.support.mixed_workflows import ITEMS

_FILE_OF = {"line": "log.txt", "row": "ledger.csv", "cell": "book.xlsx", "draw": "numbers.txt"}
FILES = [*_FILE_OF.values(), "notes.txt"]


class Model:
    def __init__(self, folder, workflow):
        self._folder, self._workflow = folder, workflow
        self.sent, self.approved = [], set()
        self.may_repeat, self.may_lack = Counter(), Counter()
        """By step and item: how often the operator has said to do it again, or to go on without it."""
        self.cut_off = Counter()
        """By file: how often a run has said that it may hold the work of a step that will run again."""
        self._colleagues = []
        for name in FILES:
            self._save(name, [])

    def colleague_adds_to(self, name):
        self._colleagues.append((name, text := f"colleague{len(self._colleagues)}"))
        self._save(name, [*self._entries(name), text])

    def check_so_far(self):
        """Nothing twice unasked, nothing but what was approved, and nothing of a colleague's lost."""
        repeats = Counter()
        for (name, _, item, _), times in self._done().items():
            repeats[name, item] += times - 1
        in_files = Counter()
        for (name, item), times in (repeats - self.may_repeat).items():
            file = _FILE_OF.get(self._workflow.effects[name].kind)
            in_files[file] += times
            is_told = in_files[file] <= self.cut_off[file] or (file == "book.xlsx" and self.cut_off[file])
            assert is_told, f"done twice: {name} for {item}"
        for name, who, item, _, amount in self._marks():
            if ask := self._workflow.effects[name].approval:
                covering = {f"{ask}|{who}|{covers}|{amount}" for covers in (item, "*")}
                assert covering & self.approved, f"not approved: {name} of {amount} for {item}"
        for name, text in self._colleagues:
            assert self._entries(name).count(text) == 1, f"lost: {text} in {name}"

    def check_at_end(self, people, counter):
        """Everything is there as well."""
        self.check_so_far()
        done, lacking, draws = self._done(), Counter(), 0
        for effect in self._workflow.effects.values():
            for key in ((effect.name, who, x, y) for who in set(people) for x in ITEMS for y in effect.passes):
                lacking[effect.name, key[2]] += key not in done
                draws += effect.kind == "draw"
        assert not lacking - self.may_lack, f"lost: {lacking - self.may_lack}"
        numbers = {int(entry.partition("#")[2]) for entry in self._entries("numbers.txt") if "#" in entry}
        assert (counter, numbers) == (draws, set(range(1, draws + 1))), f"drawn wrongly: {counter}, {numbers}, {draws}"
        notes = [entry for entry in self._entries("notes.txt") if entry.startswith("end")]
        extra = len(notes) - len(people) * self._workflow.rewrites_notes
        assert 0 <= extra <= self.cut_off["notes.txt"], f"notes: {notes}"

    def marks_in_files(self):
        return [(name, entry.partition("#")[0]) for name in FILES for entry in self._entries(name) if "|" in entry]

    def _marks(self):
        return [mark.split("|") for mark in self.sent + [mark for _, mark in self.marks_in_files()]]

    def _done(self):
        return Counter(tuple(mark[:4]) for mark in self._marks())

    def _entries(self, name):
        path = self._folder / name
        if path.suffix == ".xlsx":
            return [row[0] for row in openpyxl.load_workbook(path).active.values][1:]
        if path.suffix == ".csv":
            return [row[0] for row in csv.reader(path.read_text().splitlines())][1:]
        return path.read_text().split(";")[:-1]

    def _save(self, name, entries):
        path = self._folder / name
        if path.suffix == ".xlsx":
            book = openpyxl.Workbook()
            for entry in ["Mark", *entries]:
                book.active.append([entry])
            book.save(path)
        elif path.suffix == ".csv":
            path.write_text("Mark,By\n" + "".join(f"{entry},run\n" for entry in entries))
        else:
            path.write_text("".join(f"{entry};" for entry in entries))
