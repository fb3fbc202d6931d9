"""Converting documents with the LibreOffice that is installed on the computer."""

import shutil
from pathlib import Path

from tipeline.connectors.optional_dependencies import Program
from tipeline.connectors.servers import program_seconds
from tipeline.sdk import Context, DataError

LIBREOFFICE = Program(
    "LibreOffice",
    "soffice",
    (r"%ProgramFiles%\LibreOffice\program", "/Applications/LibreOffice.app/Contents/MacOS"),
    "Install it from libreoffice.org, or on Debian and Ubuntu with: sudo apt install libreoffice.",
)

# Formulas are always calculated afresh; macros do not run; what a document links to is not fetched.
_SETTINGS = (
    ("Calc/Formula/Load", "OOXMLRecalcMode", "0"),
    ("Calc/Formula/Load", "ODFRecalcMode", "0"),
    ("Common/Security/Scripting", "DisableMacrosExecution", "true"),
    ("Common/Security/Scripting", "BlockUntrustedRefererLinks", "true"),
)


def convert(run: Context, real_path: Path, to_format: str, *, import_filter: str | None = None) -> Path:
    """Convert a file, and return the real path of the result, which lasts until the step ends.

    `to_format` is an extension such as "pdf" or "xlsx", optionally followed by ":" and a LibreOffice export filter.
    """
    program = LIBREOFFICE.path()
    scratch = run.files.scratch()
    # LibreOffice leaves a lock file beside the file that it opens, so it is given a copy.
    source = Path(shutil.copyfile(real_path, scratch / real_path.name))
    finished = run.programs.run(
        [
            program,
            f"-env:UserInstallation={_new_profile(scratch).as_uri()}",
            *("--headless", "--norestore"),
            *([f"--infilter={import_filter}"] if import_filter else []),
            *("--convert-to", to_format, "--outdir", scratch / "converted", source),
        ],
        seconds=program_seconds(run),
    )
    result = next((scratch / "converted").glob("*"), None)
    if result is None:  # LibreOffice exits with 0 even when it fails.
        raise DataError(
            f"LibreOffice could not convert {real_path.name}.",
            cause=finished.stderr.strip().rpartition("\n")[2],
            fix="Check that the file opens in LibreOffice, and that it has no password.",
        )
    return result


def _new_profile(scratch: Path) -> Path:
    """Creates a temporary profile. With the user's own, an open LibreOffice window would take over the job."""
    items = "".join(
        f'<item oor:path="/org.openoffice.Office.{path}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for path, name, value in _SETTINGS
    )
    settings = scratch / "profile" / "user" / "registrymodifications.xcu"
    settings.parent.mkdir(parents=True)
    settings.write_text(f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>', "utf-8")
    return scratch / "profile"
