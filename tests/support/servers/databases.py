"""PostgreSQL and MariaDB."""

from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.servers.daemons import HOST, Daemon, find_daemon, free_port

PASSWORD = "pw-Z9!x/7 q"


def _answers(connect, error):
    with suppress(error), connect():
        return True
    return False


@contextmanager
def postgres(certificate=None):
    """Gives the port, and a function that runs one statement as the administrator."""
    import psycopg

    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, server = find_daemon("initdb", *folders), find_daemon("postgres", *folders)
    daemon, port = Daemon(), free_port()
    password = daemon.write("password", PASSWORD)
    daemon.prepare(
        initdb, "-Ddata", "-Uclerk", f"--pwfile={password}", "-Ascram-sha-256", "-EUTF8", "--no-locale", "-N"
    )
    settings = (f"listen_addresses={HOST}", f"port={port}", "unix_socket_directories=", "fsync=off")
    settings += ("shared_buffers=16MB", "dynamic_shared_memory_type=mmap")
    if certificate:
        pem = daemon.write("server.pem", certificate.private_key_and_cert_chain_pem.bytes().decode())
        Path(pem).chmod(0o600)
        settings += ("ssl=on", f"ssl_cert_file={pem}", f"ssl_key_file={pem}")

    def connect():
        return psycopg.connect(
            host=HOST, port=port, user="clerk", password=PASSWORD, dbname="postgres", autocommit=True
        )

    def administer(statement):
        with connect() as connection:
            connection.execute(statement)

    command = (server, "-Ddata", *(f"--{setting}" for setting in settings))
    with daemon.running(*command, ready=lambda: _answers(connect, psycopg.OperationalError)):
        yield port, administer


@contextmanager
def mariadb():
    """As `postgres`."""
    import pymysql

    install, server = find_daemon("mariadb-install-db"), find_daemon("mariadbd")
    daemon, port = Daemon(), free_port()
    common = ("--no-defaults", f"--datadir={daemon.folder}/data", "--skip-name-resolve", "--innodb-log-file-size=4M")
    common += ("--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync", "--debug-no-sync")
    daemon.prepare(install, *common, "--skip-test-db")
    clerk = daemon.write("clerk.sql", f"GRANT ALL ON *.* TO clerk@'{HOST}' IDENTIFIED BY '{PASSWORD}';\n")

    def connect():
        return pymysql.connect(host=HOST, port=port, user="clerk", password=PASSWORD, autocommit=True)

    def administer(statement):
        with connect() as connection:
            connection.query(statement)

    own = (f"--bind-address={HOST}", f"--port={port}", f"--socket={daemon.folder}/socket", f"--init-file={clerk}")
    own += ("--character-set-server=utf8mb4",)
    with daemon.running(server, *common, *own, ready=lambda: _answers(connect, pymysql.OperationalError)):
        yield port, administer
