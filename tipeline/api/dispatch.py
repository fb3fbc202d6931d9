"""Carries out one call for the holder of a token."""

import logging
import re
from functools import partial
from operator import attrgetter
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from msgspec.structs import replace

from tipeline.api.operations import OPERATIONS, attribute_of
from tipeline.api.run_role_limits import confine
from tipeline.api.secret_placeholders import MASK, SecretPlaceholders, as_inputs, placeholders_of, setting_shown
from tipeline.api.wire import AttachedFile, OperationCall, Reply
from tipeline.features.machines.tokens import Caller
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.features.schedules.schemas import ScheduleRequest
from tipeline.redaction.redactor import Redactor
from tipeline.rpc import Operation
from tipeline.sdk import legal_filename
from tipeline.services import Services
from tipeline.workflow.problems import InvalidWorkflow, Problem, UserError
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.source import Document

MOST_WAIT_SECONDS = 1.0

_ENTER_AGAIN = (
    f"A value with {MASK} in it stands for a secret that stays on the server, and it has been changed or moved. "
    "Enter that value again in full."
)

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._placeholders = SecretPlaceholders(services)

    def answer(self, call: OperationCall, caller: Caller) -> Reply:
        secrets = Redactor(contacts=False)
        try:
            declared = _permitted(call, caller)
            reply = self._carry_out(call, declared, self._arguments(call, declared, caller, secrets))
        except UserError as refusal:
            problems = _masked(refusal.problems, secrets) if isinstance(refusal, InvalidWorkflow) else None
            return Reply(call.id, refusal=secrets.mask_secrets(str(refusal)), problems=problems)
        except Exception as error:  # Its text could hold anything, so it stays in the server's log.
            logger.exception("%s failed", call.operation)
            return Reply(call.id, refusal=f"Something went wrong on the server ({type(error).__name__}). See its log.")
        if call.operation == "tasks.validate":
            reply.result = _masked(reply.result, secrets)
        return reply

    def _arguments(self, call: OperationCall, declared: Operation, caller: Caller, secrets: Redactor) -> dict[str, Any]:
        try:
            arguments = declared.read_arguments(call.arguments)
        except (TypeError, msgspec.ValidationError) as error:
            raise UserError(f"The arguments of {call.operation} do not fit: {error}.") from None
        if caller.role == "run":
            confine(self._services, call.operation, arguments, caller.name)
        self._adapt(arguments, partial(self._revealed, declared, caller, secrets))
        return arguments | ({"actor": caller.name} if declared.takes_actor else {})

    def _adapt(self, arguments: dict[str, Any], reveal: "partial[Document]") -> None:
        arguments.pop("base", None)  # The caller's working folder means nothing here.
        if "seconds" in arguments:
            arguments["seconds"] = max(0, min(arguments["seconds"], MOST_WAIT_SECONDS))
        for name in ("document", "before", "after"):
            if isinstance(arguments.get(name), dict):
                arguments[name] = reveal(arguments.get("task"), arguments[name])
        request = arguments.get("request")
        if isinstance(request, RunRequest | ResumeRequest | ScheduleRequest):
            request.base = None
        if isinstance(request, RunRequest) and request.document:
            request.document = reveal(request.task, request.document)
        if isinstance(request, ScheduleRequest):
            request.inputs = as_inputs(partial(reveal, request.task), request.inputs)

    def _revealed(
        self, declared: Operation, by: Caller, secrets: Redactor, task: str | None, document: Document
    ) -> Document:
        if by.role != "admin" or declared.secrets == "hidden":
            return document
        document = self._placeholders.reveal(document, task)
        if declared.secrets == "required" and any(placeholders_of(document)):
            raise UserError(_ENTER_AGAIN)
        secrets.remember(split_secrets(document, self._services.catalog)[1])
        return document

    def _carry_out(self, call: OperationCall, declared: Operation, arguments: dict[str, Any]) -> Reply:
        if declared.file:
            return self._with_attachment(call, declared, arguments)
        if call.operation == "settings.set" and arguments["value"] == MASK:
            return Reply(call.id, MASK)
        result = attrgetter(attribute_of(call.operation))(self._services)(**arguments)
        match call.operation:
            case "tasks.version":
                result = self._placeholders.conceal(result)
            case "settings.get" | "settings.set":
                result = setting_shown(arguments["key"], result)
            case "background.status":
                result.others += 1  # To the caller, the server is another process.
        return Reply(call.id, self._placeholders.conceal_result(result))

    def _with_attachment(self, call: OperationCall, declared: Operation, arguments: dict[str, Any]) -> Reply:
        if call.attachment is None:
            raise UserError(f"{call.operation} needs its file.")
        with TemporaryDirectory(dir=self._services.home.scratch) as folder:
            path = Path(folder, legal_filename(PureWindowsPath(call.attachment.name).name))
            if declared.file == "upload":
                path.write_bytes(call.attachment.content)
            try:
                result = attrgetter(attribute_of(call.operation))(self._services)(**arguments | {"path": str(path)})
            except InvalidWorkflow as invalid:
                raise InvalidWorkflow(self._as_named(invalid.problems, arguments["path"])) from None
            if declared.file == "download":
                result = result and replace(result, path=arguments["path"])
                return Reply(call.id, result, AttachedFile(path.name, path.read_bytes()))
        if call.operation == "tasks.validate_file":
            result = self._as_named(result, arguments["path"])
        return Reply(call.id, self._placeholders.conceal_result(result))

    def _as_named(self, problems: list[Problem], path: str) -> list[Problem]:
        """Replaces the server's temporary folder with the caller's folder in the file names of the problems."""
        copy = re.compile(rf"{re.escape(str(self._services.home.scratch))}[/\\]\w+[/\\]")
        folder = path.removesuffix(PureWindowsPath(path).name)
        return [replace(problem, file=copy.sub(lambda _: folder, problem.file)) for problem in problems]


def _permitted(call: OperationCall, caller: Caller) -> Operation:
    if (declared := OPERATIONS.get(call.operation)) is None:
        raise UserError(f"The server does not offer {call.operation[:100]}.")
    if not declared.allows(caller.role):
        raise UserError(f"That needs a token with the role {declared.role}, and “{caller.name}” has {caller.role}.")
    return declared


def _masked(problems: list[Problem], secrets: Redactor) -> list[Problem]:
    return [replace(problem, message=secrets.mask_secrets(problem.message)) for problem in problems]
