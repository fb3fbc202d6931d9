"""Checks of the home and of this computer, each with what to do about it."""

import importlib.util
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Literal

from tipeline.core.operations import Operations
from tipeline.sdk import StepError
from tipeline.store.library import GlobalVariable
from tipeline.store.paging import Shape
from tipeline.store.runs import Pipeline
from tipeline.workflow.problems import Refusal

_LOW_BYTES = 500_000_000
_EXTRAS = {
    "browser": ("playwright", "Browser steps"),
    "ai": ("openai", "Language models"),
    "mcp": ("mcp", "MCP server"),
    "charts": ("matplotlib", "Charts"),
    "heif": ("pillow_heif", "HEIC photos"),
    "postgres": ("psycopg", "PostgreSQL"),
    "mysql": ("pymysql", "MySQL and MariaDB"),
    "sqlserver": ("pymssql", "SQL Server"),
    "temporal": ("temporalio", "Workers"),
}


class Finding(Shape):
    subject: str
    verdict: Literal["ok", "absent", "fault"]
    """What is absent matters only to the steps that need it."""
    text: str
    fix: str = ""


class Doctor(Operations):
    def examine(self) -> list[Finding]:
        checks = {"Database": self._database, "Key": self._key, "Disk": self._disk, "Schedules": self._schedules}
        return [*(_guarded(subject, check) for subject, check in checks.items()), *_programs(), *_extras()]

    def _database(self) -> Finding:
        with closing(self._store.connect()) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict == "ok":
            return Finding("Database", "ok", str(self._core.home.database))
        return Finding("Database", "fault", f"It is damaged: {verdict}", "Go back to a copy with “tipeline restore”.")

    def _key(self) -> Finding:
        with self._store.reading():
            secrets = GlobalVariable.select(GlobalVariable.sealed_value).where(
                GlobalVariable.sealed_value.is_null(False)
            )
            outputs = Pipeline.select(Pipeline.outputs).where(Pipeline.outputs.is_null(False)).order_by(-Pipeline.id)
            sealed = [*secrets.tuples(), *outputs.limit(1).tuples()]
        vault = self._store.vault
        for (data,) in sealed:
            vault.decrypt(bytes(data))
        return Finding("Key", "ok", "It opens what is stored.")

    def _disk(self) -> Finding:
        free = shutil.disk_usage(self._core.home.root).free
        text = f"{free / 1e9:,.1f} GB free."
        return Finding("Disk", "ok", text) if free > _LOW_BYTES else Finding("Disk", "fault", text, "Free some space.")

    def _schedules(self) -> Finding:
        service, needed = self._core.service.status(), bool(self._core.schedules.upcoming(1))
        if service.running:
            return Finding("Schedules", "ok", "A window or the service is firing them.")
        if service.installed:
            fix = f"Start {service.name} in {service.manager}, or run “tipeline service install” again."
            return Finding("Schedules", "fault", "The service is installed, but not running.", fix)
        fix = "Keep the window open, or run “tipeline service install”."
        return Finding("Schedules", "fault" if needed else "absent", "Nothing is firing them.", fix)


def _guarded(subject: str, check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except Refusal as refusal:
        return Finding(subject, "fault", str(refusal))


def _programs() -> Iterator[Finding]:
    from tipeline.actions._office import LIBREOFFICE
    from tipeline.actions._tesseract import TESSERACT
    from tipeline.actions.browser.session import installed

    for subject, find in (("LibreOffice", LIBREOFFICE.path), ("Tesseract", TESSERACT.path), ("Browser", installed)):
        try:
            yield Finding(subject, "ok", find())
        except StepError as error:
            yield Finding(subject, "absent", "It is not installed.", error.fix.removesuffix(" Then resume the run."))


def _extras() -> Iterator[Finding]:
    for extra, (module, subject) in _EXTRAS.items():
        if importlib.util.find_spec(module):
            yield Finding(subject, "ok", "The library is installed.")
        else:
            yield Finding(subject, "absent", "The library is not installed.", f"Install the extra: tipeline[{extra}]")
