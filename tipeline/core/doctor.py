"""Checks of the home and of this computer, each with what to do about it."""

import importlib.util
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Literal

from tipeline.core.operations import Operations
from tipeline.sdk import StepError
from tipeline.store.faults import damaged, storage_faults
from tipeline.store.library import GlobalVariable
from tipeline.store.paging import Shape
from tipeline.store.vault import WAYS_ON, NoKey, Vault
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
        return [*(self._guarded(subject, check) for subject, check in checks.items()), *_programs(), *_extras()]

    def _guarded(self, subject: str, check: Callable[[], Finding]) -> Finding:
        try:
            with storage_faults(self._core.home):
                return check()
        except Refusal as refusal:
            return Finding(subject, "fault", str(refusal))

    def _database(self) -> Finding:
        with closing(self._store.connect()) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict == "ok":
            return Finding("Database", "ok", str(self._core.home.database))
        return Finding("Database", "fault", str(damaged(self._core.home)))

    def _key(self) -> Finding:
        try:
            vault = Vault.found_in(self._core.home)
        except NoKey as lost:
            return Finding("Key", "fault", lost.cause, f"{lost.fix} {WAYS_ON}")
        if vault is None:
            return Finding("Key", "ok", "None is needed yet.")
        with self._store.reading():
            variables = GlobalVariable.select(GlobalVariable.name, GlobalVariable.sealed_value)
            secrets = dict(variables.where(GlobalVariable.sealed_value.is_null(False)).tuples())
        if closed := sorted(name for name, data in secrets.items() if not _opens(vault, data)):
            fix = f"Enter these secret variables again: {', '.join(closed)}."
            return Finding("Key", "fault", "Some secrets were saved with an earlier key.", fix)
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


def _opens(vault: Vault, data: bytes) -> bool:
    try:
        vault.decrypt(bytes(data))
    except Refusal:
        return False
    return True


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
