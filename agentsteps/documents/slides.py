"""A slide keeps its shapes in the order that they were made, and need not have a title."""

from typing import Any

from lxml import etree

from agentsteps.documents.blocks import SIDE_BY_SIDE

_OOXML = "http://schemas.openxmlformats.org"
_BLANK_TITLE = f"""<sp xmlns="{_OOXML}/presentationml/2006/main"
xmlns:a="{_OOXML}/drawingml/2006/main"><nvSpPr><nvPr><ph type="title"/></nvPr></nvSpPr>
<txBody><a:p><a:r><a:t>\ufdd1</a:t></a:r></a:p></txBody></sp>"""


def in_reading_order(xml: bytes) -> bytes:
    """The slide with a blank title that ends the last slide's section, then its placeholders,
    then the other shapes from the top down. One-line boxes side by side are joined by "|"."""
    slide = etree.fromstring(xml)
    for group in list(slide.iter("{*}spTree", "{*}grpSp")):
        rows: list[list[Any]] = []
        placed = (
            s for s in group.findall("*") if len(_box(s)) == 4 and s.find("*/*/{*}ph") is None
        )
        for shape in sorted(placed, key=lambda shape: _box(shape)["y"]):
            box, first = _box(shape), _box(rows[-1][0] if rows else shape)
            if not rows or box["y"] - first["y"] > min(box["cy"], first["cy"]) / 2:
                rows.append([])
            rows[-1].append(shape)
        for row in rows:
            row.sort(key=lambda shape: _box(shape)["x"])
            group.extend(row)
            boxes = [found for s in row if (found := s.findall("{*}txBody/*/*/{*}t/../.."))]
            if all(len(set(paragraphs)) == 1 for paragraphs in boxes):
                for text in (paragraphs[0].find("*/{*}t") for paragraphs in boxes[1:]):
                    text.text = SIDE_BY_SIDE + (text.text or "")
    slide.find(".//{*}spTree").insert(0, etree.fromstring(_BLANK_TITLE))
    return bytes(etree.tostring(slide))


def _box(shape: Any) -> dict[str, int]:
    place = shape.xpath("(*|*/*)[local-name()='xfrm']/*")[:2]
    return {key: int(value) for part in place for key, value in part.attrib.items()}
