"""Outlook's winmail.dat and .msg files, written from MS-OXTNEF, MS-OXMSG and MS-CFB."""

import struct

_MESSAGE_INTERFACE = bytes.fromhex("0703020000000000c000000000000046")
_END, _NONE = 0xFFFFFFFE, 0xFFFFFFFF


def _attribute(level, identifier, value):
    return struct.pack("<BII", level, identifier, len(value)) + value + struct.pack("<H", sum(value) % 65536)


def _sized(tag, value):
    return struct.pack("<III", tag, 1, len(value)) + value + bytes(-len(value) % 4)


def winmail(files):
    """A content that is a dict is an attached mail. Each file has a short name too, as Outlook gives it."""
    parts = [struct.pack("<IH", 0x223E9F78, 1), _attribute(1, 0x00069007, struct.pack("<II", 1252, 0))]
    for name, content in files.items():
        named = struct.pack("<I16sIII", 0x80000003, bytes(16), 0, 7, 42)
        properties = [named, _sized(0x3707001E, f"{name}\0".encode("cp1252"))]
        parts += [_attribute(2, 0x00069002, bytes(14)), _attribute(2, 0x00018010, b"SHORT~1\0")]
        if isinstance(content, dict):
            properties.append(_sized(0x3701000D, _MESSAGE_INTERFACE + winmail(content)))
        else:
            parts.append(_attribute(2, 0x0006800F, content))
        parts.append(_attribute(2, 0x00069005, struct.pack("<I", len(properties)) + b"".join(properties)))
    return b"".join(parts)


def msg(files):
    """A content that is a dict is an attached mail. The files must be small."""
    return _compound_file(_message(files))


def _message(files):
    storage = {"__properties_version1.0": bytes(32)}
    for number, (name, content) in enumerate(files.items()):
        data = (
            {"__substg1.0_3701000D": _message(content)}
            if isinstance(content, dict)
            else {"__substg1.0_37010102": content}
        )
        names = {"__properties_version1.0": bytes(8), "__substg1.0_3707001F": name.encode("utf-16-le")}
        storage[f"__attach_version1.0_#{number:08X}"] = names | data
    return storage


def _compound_file(root):
    """One sector of allocation table, then the directory, the small streams' table and the small streams."""
    entries, small, small_table = [], bytearray(), []

    def add(name, value, kind, sibling=_NONE):
        child, start = _NONE, len(small_table)
        entries.append(entry := [name, kind, sibling])
        index = len(entries) - 1
        if isinstance(value, dict):
            for inner, content in value.items():
                child = add(inner, content, 1 if isinstance(content, dict) else 2, child)
            entry += [child, 0, 0]
        else:
            small.extend(_padded(value, 64))
            small_table.extend([*range(start + 1, len(small) // 64), _END])
            entry += [child, start, len(value)]
        return index

    add("Root Entry", root, 5)
    table, starts = [0xFFFFFFFD], []
    for size in (128 * len(entries), 4 * len(small_table), len(small)):
        starts.append(len(table))
        table += [*range(len(table) + 1, len(table) + -(-size // 512)), _END]
    entries[0][4:] = [starts[2], len(small)]
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _NONE, *rest)
        for name, kind, *rest in entries
    )
    places = (1, starts[0], 0, 4096, starts[1], starts[2] - starts[1], _END, 0, 0)
    header = struct.pack("<8s16x5H10x9I", bytes.fromhex("d0cf11e0a1b11ae1"), 62, 3, 0xFFFE, 9, 6, *places)
    header, table, small_table = (
        _padded(part, 512, b"\xff") for part in (header, _numbers(table), _numbers(small_table))
    )
    return header + table + _padded(directory, 512) + small_table + _padded(bytes(small), 512)


def _numbers(numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def _padded(content, size, filler=b"\0"):
    return content + filler * (-len(content) % size)
