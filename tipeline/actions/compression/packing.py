"""Making an archive."""

import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from tipeline.actions.compression.links import SkipLinks, leave_out_links
from tipeline.connectors.file_search import expand, fixed_part, has_wildcard, walk
from tipeline.sdk import Context, DataError, Effect, Field, OutputFile, Secret, action


@action(Effect.FILES, title="Pack files", sentence="Pack {sources} into {path}", keywords="zip tar compress archive")
def archive(
    run: Context,
    path: Annotated[OutputFile, Field(label="Archive")],
    sources: Annotated[list[Path], Field(label="Files and folders")],
    format: Literal["zip", "tar", "tar.gz"],
    level: Annotated[int, Field(minimum=0, maximum=9, advanced=True)] = 6,
    password: Secret = "",
    skip_unmatched: Annotated[bool, Field(label="A pattern may match nothing", advanced=True)] = False,
    skip_links: SkipLinks = False,
) -> bool:
    """Packs files and folders into one file.

    Args:
        path: The archive to write.
        sources: What goes in. A folder keeps its name. A path may have * in it, and ** for any depth of folders.
        format: zip opens on every computer.
        level: From 0, the fastest, to 9, the smallest.
        password: Encrypts a zip with AES-256, which 7-Zip opens. The names of the files stay readable.
        skip_unmatched: Pack the rest when a path with * matches nothing. Otherwise the step fails.
        skip_links: Leave out links that do not lead to a file. Otherwise the step asks.
    """
    if password and format != "zip":
        raise DataError(f"A {format} archive cannot have a password.", fix="Choose zip.")
    members: dict[str, Path] = {}
    links: list[str] = []
    for name, found in (member for source in sources for member in _members(run, source, links, skip_unmatched)):
        if found.resolve() != path.resolve() and members.setdefault(name, found) != found:
            raise DataError(
                f"Both {members[name]} and {found} would be called {name} in the archive.",
                fix="Rename one, or pack the folder that holds both.",
            )
    if links and not skip_links:
        leave_out_links(run, f"Links to folders, and links that lead nowhere, cannot go into {path.name}.", links)
    if not members:
        raise DataError("There is nothing to pack.", fix="Check the paths, or skip this step when there are no files.")
    with run.files.writing(path) as content:
        if format == "zip":
            _write_zip(run, content, members, level, password)
        else:
            _write_tar(run, content, members, level if format == "tar.gz" else None)
    return True


def _members(run: Context, source: Path, links: list[str], skip_unmatched: bool) -> Iterator[tuple[str, Path]]:
    """Each file and folder with its name in the archive. The `links` that cannot be packed are added to that list."""
    if has_wildcard(str(source)):
        base, roots = fixed_part(source), expand(run, source)
        if not roots and not skip_unmatched:
            raise DataError(
                f"Nothing fits {source}, so no archive was made.",
                fix="Correct the pattern. If there are not always such files, turn on “A pattern may match nothing”.",
            )
    else:
        run.files.info(source)  # It says what is wrong with a missing one.
        roots = [source.resolve() if source.name == ".." else source]
        base = roots[0].parent
    for root in roots:
        if root.is_symlink() and "**" in source.parts and not run.files.is_file(root):
            links.append(str(root))
        elif root != base:
            yield root.relative_to(base).as_posix(), root
        if run.files.is_folder(root) and "**" not in source.parts:
            for found in walk(run, root):
                if found.is_symlink() and not run.files.is_file(found):
                    links.append(str(found))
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
