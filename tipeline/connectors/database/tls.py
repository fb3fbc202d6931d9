"""Encryption for PostgreSQL."""

import ssl
from pathlib import Path

from tipeline.connectors.database.target import Target
from tipeline.sdk import Context, DataError


def postgres_tls(run: Context, target: Target) -> dict[str, str]:
    """`sslmode` and `sslrootcert` mean what they mean to psql. `ssl: true` is verify-full with the system's roots."""
    roots = target.sslrootcert or ("system" if target.ssl and target.sslmode in (None, "verify-full") else "")
    mode = target.sslmode or (
        "disable" if target.ssl is False else "verify-full" if target.ssl or roots == "system" else ""
    )
    if (roots == "system" and mode != "verify-full") or (target.ssl and mode in ("disable", "allow", "prefer")):
        message = f"sslmode={mode} would not check the certificate that the other settings ask for."
        raise DataError(message, fix="Use sslmode=verify-full, or leave out ssl and sslrootcert.")
    if roots:
        roots = str(_system_roots(run) if roots == "system" else run.files.readable(Path(roots)))
    return {name: value for name, value in (("sslmode", mode), ("sslrootcert", roots)) if value}


def _system_roots(run: Context) -> Path:
    """Returns a file of the system's root certificates, since psycopg's own OpenSSL looks in a missing folder."""
    if file := ssl.get_default_verify_paths().cafile:
        return Path(file)
    roots = ssl.create_default_context().get_ca_certs(binary_form=True)  # On Windows, from its certificate store.
    if not roots:
        return Path("/etc/ssl/cert.pem")  # Where macOS keeps its root certificates.
    bundle = run.files.scratch() / "roots.pem"
    bundle.write_text("".join(map(ssl.DER_cert_to_PEM_cert, roots)), encoding="ascii")
    return bundle
