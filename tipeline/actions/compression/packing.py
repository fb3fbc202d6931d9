"""Making an archive."""

import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from tipeline.actions._finding import expand, fixed_part, has_wildcard, walk
from tipeline.sdk import Context, DataError, Effect, Field, OutputFile, Secret, action


@action(Effect.FILES, title="Pack files", sentence="Pack {sources} into {path}", keywords="zip tar compress archive")
def archive(
    run: Context,
    path: Annotated[OutputFile, Field(label="Archive")],
    sources: Annotated[list[Path], Field(label="Files and folders")],
    format: Literal["zip", "tar", "tar.gz"],
    level: Annotated[int, Field(minimum=0, maximum=9, advanced=True)] = 6,
    password: Secret = "",
) -> bool:
    """Packs files and folders into one file.

    Args:
        path: The archive to write.
        sources: What goes in. A folder keeps its name. A path may have * in it, and ** for any depth of folders.
        format: zip opens on every computer.
        level: From 0, the fastest, to 9, the smallest.
        password: Encrypts a zip with AES-256, which 7-Zip opens. The names of the files stay readable.
    """
    if password and format != "zip":
        raise DataError(f"A {format} archive cannot have a password.", fix="Choose zip.")
    members: dict[str, Path] = {}
    for name, found in (member for source in sources for member in _members(run, source)):
        if found.resolve() != path.resolve() and members.setdefault(name, found) != found:
            raise DataError(
                f"Both {members[name]} and {found} would be called {name} in the archive.",
                fix="Rename one, or pack the folder that holds both.",
            )
    if not members:
        raise DataError("There is nothing to pack.", fix="Check the paths, or skip this step when there are no files.")
    with run.files.writing(path) as content:
        if format == "zip":
            _write_zip(run, content, members, level, password)
        else:
            _write_tar(run, content, members, level if format == "tar.gz" else None)
    return True


def _members(run: Context, source: Path) -> Iterator[tuple[str, Path]]:
    """Each file and folder with its name in the archive."""
    if has_wildcard(str(source)):
        base, roots = fixed_part(source), expand(run, source)
        if not roots:
            run.warn(f"Nothing fits {source}.")
    else:
        run.files.info(source)  # It says what is wrong with a missing one.
        roots = [source.resolve() if source.name == ".." else source]
        base = roots[0].parent
    for root in roots:
        if root != base:
            yield root.relative_to(base).as_posix(), root
        if run.files.is_folder(root) and "**" not in source.parts:
            for found in walk(run, root):
                if found.is_symlink() and not run.files.is_file(found):
                    run.warn(f"The link {found} was left out, because it does not lead to a file.")
                else:
                    yield found.relative_to(base).as_posix(), found


def _real_paths(run: Context, members: dict[str, Path]) -> Iterator[tuple[str, Path]]:
    any_folder = run.files.scratch()  # In a preview, a folder may not be on the disk.
    any_folder.chmod(0o755)
    for name, path in members.items():
        run.check()
        yield name, any_folder if run.files.is_folder(path) else run.files.readable(path)


def _write_zip(run: Context, content: Path, members: dict[str, Path], level: int, password: str) -> None:
    import pyzipper

    settings = {"compression": pyzipper.ZIP_DEFLATED, "compresslevel": level, "strict_timestamps": False}
    with pyzipper.AESZipFile(content, "w", **settings) as zipped:
        if password:
            zipped.setpassword(password.encode())
            zipped.setencryption(pyzipper.WZ_AES, nbits=256)
        for name, real in _real_paths(run, members):
            zipped.write(real, name)


def _write_tar(run: Context, content: Path, members: dict[str, Path], level: int | None) -> None:
    with tarfile.open(content, "w") if level is None else tarfile.open(content, "w:gz", compresslevel=level) as tarred:
        tarred.dereference = True
        for name, real in _real_paths(run, members):
            tarred.add(real, name, recursive=False)
