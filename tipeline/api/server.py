"""The server, on a thread of its own."""

import os
import socket
import ssl
import threading
from contextlib import ExitStack, closing
from typing import Self

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route, WebSocketRoute

from tipeline.api.auth import Authenticator
from tipeline.api.bind_address import Listening
from tipeline.api.rpc_server import RpcServer
from tipeline.api.telemetry_routes import Intake
from tipeline.api.temporal.connection import dispatching
from tipeline.api.webhook_routes import Hooks
from tipeline.api.wire import MOST_CALL_BYTES
from tipeline.api.worker_channel import WorkerChannels
from tipeline.db.errors import StorageError
from tipeline.features.machines.endpoints import API
from tipeline.services import Services
from tipeline.workflow.problems import UserError

_MOST_CONNECTIONS = 1000


class ApiServer:
    """A server that answers requests from its creation until it is closed."""

    def __init__(self, services: Services, listening: Listening) -> None:
        with ExitStack() as parts:
            self._server = uvicorn.Server(_configured(_application(services, parts), listening))
            listener = parts.enter_context(_bound(listening))
            self.port: int = listener.getsockname()[1]
            host = f"[{listening.host}]" if ":" in listening.host else listening.host
            self.address = f"http{'s' * bool(listening.certificate)}://{host}:{self.port}"
            self._thread = threading.Thread(target=self._server.run, args=([listener],), name="server", daemon=True)
            parts.enter_context(dispatching(services))
            self._thread.start()
            self._parts = parts.pop_all()

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _application(services: Services, parts: ExitStack) -> Starlette:
    gate = Authenticator(services)
    visits = parts.enter_context(closing(RpcServer(services, gate)))
    intake = parts.enter_context(closing(Intake(services, gate)))
    routes = [
        Route("/healthz", _health),
        WebSocketRoute("/core", visits.serve),
        WebSocketRoute("/work", parts.enter_context(closing(WorkerChannels(services, gate))).serve),
        Route("/auth/worker", intake.check_token),
        Route("/heartbeat", intake.heartbeat, methods=["POST"]),
        Route("/telemetry", intake.telemetry, methods=["POST"]),
        Route("/hooks/{secret}", Hooks(services, gate).call, methods=["POST"]),
    ]
    handlers = dict.fromkeys((HTTPException, UserError, ClientDisconnect), _refused)
    return Starlette(routes=[Mount(API, routes=routes)], exception_handlers=handlers)


async def _health(request: Request) -> JSONResponse:
    return JSONResponse({"status": "ok"})


async def _refused(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    return JSONResponse({"detail": str(error)}, 503 if isinstance(error, StorageError) else 422)


def _configured(application: Starlette, listening: Listening) -> uvicorn.Config:
    config = uvicorn.Config(
        application,
        ssl_certfile=listening.certificate,
        ssl_keyfile=listening.key,
        ws_max_size=MOST_CALL_BYTES,
        ws_per_message_deflate=False,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=5,
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        access_log=False,  # A webhook's address is a secret.
        log_config=None,
    )
    try:
        config.load()
    except OSError as error:
        reason = "they are not a pair in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(f"The certificate and its key cannot be used: {reason}.") from error
    return config


def _bound(listening: Listening) -> socket.socket:
    family = socket.AF_INET6 if ":" in listening.host else socket.AF_INET
    try:
        listener = socket.create_server((listening.host, listening.port), family=family, backlog=1024)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such host"
        raise UserError(f"{listening.host}:{listening.port} cannot be listened on: {reason}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on sockets that it made.
    return listener
