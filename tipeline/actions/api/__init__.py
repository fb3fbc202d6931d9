"""Web services that speak JSON."""

from tipeline.actions.api.calls import invoke, request
from tipeline.actions.api.description import load
from tipeline.actions.api.logins import auth, basic_auth

__all__ = ["auth", "basic_auth", "invoke", "load", "request"]
