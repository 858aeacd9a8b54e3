"""Makes Outlook's .msg files, which no maintained library writes."""

import struct

_FREE, _END, _OF_THE_TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD
_SECTOR, _SMALL_SECTOR, _LEAST_LARGE = 4096, 64, 4096


def storage(properties, header=8):
    """A property is text, bytes, a number or a storage. Text in a code page is a tuple of its bytes."""
    entries, table = {}, bytes(header)
    for key, value in properties.items():
        if isinstance(value, int):
            table += struct.pack("<HHIQ", 0x40 if value >> 32 else 3, key, 6, value)
        elif isinstance(value, str):
            entries[f"__substg1.0_{key:04X}001F"] = value.encode("utf-16-le")
        elif isinstance(value, tuple):
            entries[f"__substg1.0_{key:04X}001E"] = value[0]
        else:
            entries[f"__substg1.0_{key:04X}{'000D' if isinstance(value, dict) else '0102'}"] = value
    return entries | {"__properties_version1.0": table}


def message(properties, recipients=(), attachments=(), header=24):
    return (
        storage(properties, header)
        | {f"__recip_version1.0_#{at:08X}": storage(each) for at, each in enumerate(recipients)}
        | {f"__attach_version1.0_#{at:08X}": storage(each) for at, each in enumerate(attachments)}
    )


def msg(properties, recipients=(), attachments=()):
    return _compound_file(message(properties, recipients, attachments, header=32))


class _Sectors:
    def __init__(self, size):
        self.size, self.data, self.next = size, bytearray(), []

    def add(self, content):
        first, count = len(self.next), -(-len(content) // self.size)
        self.data += content.ljust(count * self.size, b"\0")
        self.next += [*range(first + 1, first + count), _END][:count]
        return first if count else _END

    def table(self):
        content = struct.pack(f"<{len(self.next)}I", *self.next)
        return content + b"\xff" * (-len(content) % _SECTOR)


def _compound_file(top):
    large, small, entries = _Sectors(_SECTOR), _Sectors(_SMALL_SECTOR), []

    def add(name, content):
        entry = {"name": name, "kind": 1, "right": _FREE, "child": _FREE, "start": 0, "size": 0}
        entries.append(entry)
        if isinstance(content, dict):
            before, link = entry, "child"
            for inner in sorted(content, key=lambda each: (len(each), each.upper())):
                before[link] = len(entries)
                before, link = add(inner, content[inner]), "right"
        else:
            sectors = small if len(content) < _LEAST_LARGE else large
            entry.update(kind=2, start=sectors.add(content), size=len(content))
        return entry

    add("Root Entry", top).update(kind=5, start=large.add(small.data), size=len(small.data))
    listing = b"".join(
        struct.pack(
            "<64sHBBIII36xIQ",
            *(each["name"].encode("utf-16-le"), 2 * len(each["name"]) + 2, each["kind"], 1, _FREE),
            *(each["right"], each["child"], each["start"], each["size"]),
        )
        for each in entries
    )
    listing_at, small_at = large.add(listing), large.add(small.table())
    first, count = len(large.next), len(large.next) // (_SECTOR // 4 - 1) + 1
    large.next += [_OF_THE_TABLE] * count
    header = struct.pack(
        "<8s16xHHHHH6xIII4xIIIII109I",
        *(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 0x3E, 4, 0xFFFE, 12, 6, -(-len(listing) // _SECTOR), count),
        *(listing_at, _LEAST_LARGE, small_at, len(small.table()) // _SECTOR, _END, 0),
        *range(first, first + count),
        *[_FREE] * (109 - count),
    )
    return header.ljust(_SECTOR, b"\0") + bytes(large.data) + large.table()
