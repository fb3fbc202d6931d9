"""Secrets that were written into a workflow itself."""

import re
from typing import Any

from tipeline.sdk.parameters import Parameter
from tipeline.workflow.addresses import address_secrets
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.model import Catalog
from tipeline.workflow.passwords import password_names, typed_passwords
from tipeline.workflow.source import Document, copied
from tipeline.workflow.templates import has_template

_SECRET_NAME = re.compile(
    r"(^|_)(pass|password|passwd|passphrase|pwd|secret|token|api_?key|authorization|private_?key|cookies?|credentials?"
    r"|pin|otp)\d*(_(key|code|value|hash))?$|password|secret_?key"
)
_URL = re.compile(r"://\S+")
_URL_PASSWORD = re.compile(r"\A(://[^/:{]*:)([^/{]+)(?=@)")
_URL_PARAMETER = re.compile(r"([?&]([\w-]{1,40})=)([^&#{\"'<>]+)")


def looks_secret(name: str) -> bool:
    """Whether a key, column or variable is named like a secret: apiKey, DB_PASSWORD, X-Auth-Token."""
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower()))


def split_secrets(document: Document, catalog: Catalog) -> tuple[Document, list[Any]]:
    """Returns a copy that is safe to store unencrypted and to export, and the secret values that were taken out."""
    document = copied(document)
    found: list[Any] = []
    pipeline = document.get("pipeline")
    declared = pipeline.get("variables") if isinstance(pipeline, dict) else None
    passwords, (secret_names, _) = typed_passwords(document), password_names(document)
    for variable in declared if isinstance(declared, list) else ():
        if isinstance(variable, dict) and (
            is_secret_declaration(variable) or str(variable.get("name")) in secret_names
        ):
            secret_names.add(str(variable.get("name")))
            if variable.get("value") not in (None, ""):
                found.append(variable.pop("value"))
        elif isinstance(variable, dict) and "value" in variable:
            variable["value"] = _emptied("", variable["value"], None, False, found)
    for place, step, _ in walk_steps(document):
        params = step.get("params")
        if not isinstance(params, dict):
            continue
        action = catalog.actions(str(step.get("group"))).get(str(step.get("name")))
        assigned = str(params.get("name")) if (step.get("group"), step.get("name")) == ("variable", "set") else ""
        for name, value in params.items():
            if name not in ("actions", "outputs"):
                secret = name == "value" and (assigned in secret_names or looks_secret(assigned))
                secret = secret or name == passwords.get(place)
                params[name] = _emptied(name, value, action.parameters.get(name) if action else None, secret, found)
    return document, found


def is_secret_declaration(variable: Document) -> bool:
    marked = str(variable.get("secret")).lower() in ("true", "yes", "on", "1")
    marked = marked or str(variable.get("type")).lower() == "oauthtoken"
    return marked or (str(variable.get("type")).lower() == "string" and looks_secret(str(variable.get("name"))))


def holds_secret(value: Any) -> bool:
    """Whether a value contains a secret: under a key that is named like a secret, or in an address."""
    found: list[Any] = []
    _emptied("", value, None, False, found)
    return bool(found)


def _emptied(name: str, value: Any, parameter: Parameter | None, secret: bool, found: list[Any]) -> Any:
    secret = secret or looks_secret(name) or (parameter is not None and parameter.editor == "secret")
    if isinstance(value, dict):
        options = (parameter.options if parameter else None) or {}
        each = parameter.item if parameter else None
        return {key: _emptied(key, item, options.get(key, each), secret, found) for key, item in value.items()}
    if isinstance(value, list):
        return [_emptied("", item, parameter.item if parameter else None, secret, found) for item in value]
    if parameter and parameter.choices:
        return value
    if isinstance(value, str) and (not secret or has_template(value)):
        return _without_login(_without_keys(value, found), found) if "/" in value else value
    if not secret or value is None or isinstance(value, bool) or value == "":
        return value
    found.append(value)
    return ""


def _without_keys(text: str, found: list[Any]) -> str:
    """Empties the secret part of each webhook's address and signed link in a text."""
    parts, position = [], 0
    for start, end in address_secrets(text):
        found.append(text[start:end])
        parts.append(text[position:start])
        position = end
    return "".join(parts) + text[position:]


def _without_login(text: str, found: list[Any]) -> str:
    """Empties the password in user:password@host, and parameters such as ?api_key=, in each address of a text."""

    def drop(match: re.Match[str]) -> str:
        if match.re is _URL_PARAMETER and not looks_secret(match.group(2)):
            return match.group()
        found.append(match.groups()[-1])
        return match.group(1)

    return _URL.sub(lambda url: _URL_PARAMETER.sub(drop, _URL_PASSWORD.sub(drop, url.group())), text)


def is_secret_in_environment(name: str) -> bool:
    """Whether an environment variable is named like a secret. PWD is the shell's working folder, not a password."""
    return name != "PWD" and looks_secret(name)
