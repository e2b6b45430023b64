"""Checkstyle's XML, which many other linters can write too."""

from collections.abc import Iterator
from xml.etree import ElementTree

from reviewdesk.comments.labels import category_of_rule
from reviewdesk.comments.traits import FINDINGS
from reviewdesk.errors import BadInput
from reviewdesk.events import Problem
from reviewdesk.sources.findings.reported import Reported, checked_finding
from reviewdesk.text import one_line


def read_checkstyle(text: str) -> Iterator[Reported | Problem]:
    if "<!ENTITY" in text:  # A few of them can expand to gigabytes.
        raise BadInput("it declares XML entities")
    try:
        root = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError as error:
        raise BadInput(f"it is not valid XML ({error})") from error
    if root.tag.rpartition("}")[2].lower() != "checkstyle":
        raise BadInput("it is XML, but not Checkstyle's")
    files = root.findall("{*}file")
    if len(files) != len(root):
        raise BadInput("it holds something other than <file> elements")
    for file in files:
        path = file.get("name")
        for element in file:
            if element.tag.endswith("exception"):
                yield Problem(FINDINGS, one_line(f"its tool failed on {path}")[:300], incomplete=True)
            elif element.get("severity") != "ignore":
                yield _reported(path, element.attrib)


def _reported(path: str | None, attributes: dict[str, str]) -> Reported:
    code = attributes.get("source", "")
    try:
        fields = {**attributes, "path": path, "rule_code": code, "category": category_of_rule(code)}
        return Reported(checked_finding(fields))
    except BadInput as error:
        raise BadInput(f"in the entry for {one_line(str(path))[:200]}, {error}") from error
