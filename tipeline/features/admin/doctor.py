"""Checks of the home and of this computer. Each finding comes with a fix."""

import importlib.util
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Literal

from tipeline.db.database import Store
from tipeline.db.errors import damaged, storage_errors
from tipeline.db.models.workflows import GlobalVariable
from tipeline.db.paging import Schema
from tipeline.db.vault import WAYS_ON, NoKey, Vault
from tipeline.features.admin.system_service import SystemService
from tipeline.features.schedules.service import Schedules
from tipeline.sdk import StepError
from tipeline.workflow.problems import UserError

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


class DoctorFinding(Schema):
    subject: str
    verdict: Literal["ok", "absent", "fault"]
    """"absent" is no fault: a missing part matters only to the steps that need it."""
    text: str
    fix: str = ""


class Doctor:
    def __init__(self, store: Store, schedules: Schedules, system_service: SystemService) -> None:
        self._store = store
        self._schedules = schedules
        self._system_service = system_service

    def examine(self) -> list[DoctorFinding]:
        checks = {"Database": self._database, "Key": self._key, "Disk": self._disk, "Schedules": self._firing}
        return [*(self._guarded(subject, check) for subject, check in checks.items()), *_programs(), *_extras()]

    def _guarded(self, subject: str, check: Callable[[], DoctorFinding]) -> DoctorFinding:
        try:
            with storage_errors(self._store.home):
                return check()
        except UserError as refusal:
            return DoctorFinding(subject, "fault", str(refusal))

    def _database(self) -> DoctorFinding:
        with closing(self._store.connect()) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict == "ok":
            return DoctorFinding("Database", "ok", str(self._store.home.database))
        return DoctorFinding("Database", "fault", str(damaged(self._store.home)))

    def _key(self) -> DoctorFinding:
        try:
            vault = Vault.found_in(self._store.home)
        except NoKey as lost:
            return DoctorFinding("Key", "fault", lost.cause, f"{lost.fix} {WAYS_ON}")
        if vault is None:
            return DoctorFinding("Key", "ok", "None is needed yet.")
        with self._store.reading():
            variables = GlobalVariable.select(GlobalVariable.name, GlobalVariable.sealed_value)
            secrets = dict(variables.where(GlobalVariable.sealed_value.is_null(False)).tuples())
        if closed := sorted(name for name, data in secrets.items() if not _opens(vault, data)):
            fix = f"Enter these secret variables again: {', '.join(closed)}."
            return DoctorFinding("Key", "fault", "Some secrets were saved with an earlier key.", fix)
        return DoctorFinding("Key", "ok", "It opens what is stored.")

    def _disk(self) -> DoctorFinding:
        free = shutil.disk_usage(self._store.home.root).free
        text = f"{free / 1e9:,.1f} GB free."
        return (
            DoctorFinding("Disk", "ok", text)
            if free > _LOW_BYTES
            else DoctorFinding("Disk", "fault", text, "Free some space.")
        )

    def _firing(self) -> DoctorFinding:
        service, needed = self._system_service.status(), bool(self._schedules.upcoming(1))
        if service.running:
            return DoctorFinding("Schedules", "ok", "A window or the service is firing them.")
        if service.installed:
            fix = f"Start {service.name} in {service.manager}, or run “tipeline service install” again."
            return DoctorFinding("Schedules", "fault", "The service is installed, but not running.", fix)
        fix = "Keep the window open, or run “tipeline service install”."
        return DoctorFinding("Schedules", "fault" if needed else "absent", "Nothing is firing them.", fix)


def _opens(vault: Vault, data: bytes) -> bool:
    try:
        vault.decrypt(bytes(data))
    except UserError:
        return False
    return True


def _programs() -> Iterator[DoctorFinding]:
    from tipeline.connectors.browser.session import INSTALL_ADVICE, installed
    from tipeline.connectors.imaging.tesseract import TESSERACT
    from tipeline.connectors.libreoffice import LIBREOFFICE

    for subject, find, advice in (
        ("LibreOffice", LIBREOFFICE.path, LIBREOFFICE.advice),
        ("Tesseract", TESSERACT.path, TESSERACT.advice),
        ("Browser", installed, INSTALL_ADVICE),
    ):
        try:
            yield DoctorFinding(subject, "ok", find())
        except StepError:
            yield DoctorFinding(subject, "absent", "It is not installed.", advice)


def _extras() -> Iterator[DoctorFinding]:
    for extra, (module, subject) in _EXTRAS.items():
        if importlib.util.find_spec(module):
            yield DoctorFinding(subject, "ok", "The library is installed.")
        else:
            yield DoctorFinding(
                subject, "absent", "The library is not installed.", f"Install the extra: tipeline[{extra}]"
            )
