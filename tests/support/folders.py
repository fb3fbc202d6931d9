"""A folder's content as a dictionary: a path maps to its text or bytes, and an empty folder to None."""


def make_tree(folder, tree):
    for name, content in tree.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.mkdir(exist_ok=True)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def read_tree(folder):
    return {
        path.relative_to(folder).as_posix(): None if path.is_dir() else path.read_bytes().decode(errors="replace")
        for path in folder.rglob("*")
        if not (path.is_dir() and any(path.iterdir()))
    }
