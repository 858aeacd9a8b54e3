"""The details of an invitation, which a message has as a calendar beside its text."""

import re
from collections.abc import Iterator

from grepseek.corpus.documents.document import Block
from grepseek.corpus.documents.readers.mail.messages import header_line

_LABELS = {
    **{"SUMMARY": "Invitation", "DTSTART": "Starts", "DTEND": "Ends", "RRULE": "Repeats"},
    **{"LOCATION": "Location", "DESCRIPTION": "Description"},
}
# A time zone has a start too, and an alarm a description.
_OTHER_PARTS = re.compile(r"^BEGIN:(VTIMEZONE|VALARM)\b.*?(?:^END:\1|\Z)", re.MULTILINE | re.DOTALL)
_FIELD = re.compile(rf'^({"|".join(_LABELS)})((?:;(?:"[^"\n]*"|[^":\n])*+)?):(.*)', re.MULTILINE)
_TIME = re.compile(r"(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?")
_ZONE = re.compile(r'TZID="?([^";]*)')


def invitation_lines(calendar: str, body: str) -> Iterator[Block]:
    """A line for each event. A description that the `body` has too is not repeated."""
    said = "".join(body.split())
    for event in _OTHER_PARTS.sub("", re.sub(r"\r?\n[ \t]", "", calendar)).split("BEGIN:VEVENT"):
        fields = {_LABELS[name]: _value(name, *rest) for name, *rest in _FIELD.findall(event)}
        if "".join(fields.get("Description", "").split()) in said:
            fields["Description"] = ""
        yield from header_line(fields)


def _value(name: str, parameters: str, text: str) -> str:
    if name.startswith("DT") and (time := _TIME.match(text)):
        zone = found[1] if (found := _ZONE.search(parameters)) else "UTC" if time[6] else ""
        return time.expand(r"\1-\2-\3") + (f" {time[4]}:{time[5]} {zone}".rstrip() if time[4] else "")
    return re.sub(r"\\(?:[nN]|(.))", lambda found: found[1] or " ", text).strip()
