"""An XML element's content as one text, for the record and for reviewers, and the way back."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from dragoman.documents.xml_tree import Element, local_name, parse_xml, xml_safe
from dragoman.errors import InvalidFile

_BARE_SIGN = re.compile(r"&(?![A-Za-z_][\w.-]*+;|#[0-9]++;|#x[0-9a-fA-F]++;)|<(?![A-Za-z/])")
_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z_][\w.-]*+);")


def texts_of(element: Element) -> Iterator[str]:
    """The text before, between and after all its tags, in order."""
    yield element.text or ""
    for child in element:
        if local_name(child):
            yield from texts_of(child)
        yield child.tail or ""


def set_texts(element: Element, texts: Iterator[str]) -> None:
    """As many as `texts_of` gives."""
    element.text = next(texts) or None
    for child in element:
        if local_name(child):
            set_texts(child, texts)
        child.tail = next(texts) or None


def markup_of(element: Element, texts: Iterator[str]) -> str:
    """With `texts` in place of its own, and without comments and declarations of namespaces."""
    parts = [escape(next(texts))]
    for child in element:
        if name := local_name(child):
            name = f"{child.prefix}:{name}" if child.prefix else name
            attributes = "".join(
                f" {_prefixed(child, str(key))}={quoteattr(str(value))}"
                for key, value in child.attrib.items()
            )
            inside = markup_of(child, texts)
            parts.append(f"<{name}{attributes}" + (f">{inside}</{name}>" if inside else "/>"))
        elif isinstance(child, etree._Entity):
            parts.append(child.text or "")
        parts.append(escape(next(texts)))
    return "".join(parts)


def _prefixed(element: Element, attribute: str) -> str:
    name = etree.QName(attribute)
    if name.namespace is None:
        return attribute
    prefixes = (key for key, uri in element.nsmap.items() if key and uri == name.namespace)
    return f"{next(prefixes, 'xml')}:{name.localname}"


def parsed_markup(text: str, source: Element) -> Element | None:
    """An element with this content, which may use the namespaces and entities that `source` does.

    None if it is not well-formed. A person may leave a lone & or < unescaped.
    """
    namespaces = {
        key: uri for each in source.iter(etree.Element) for key, uri in each.nsmap.items()
    }
    declared = "".join(
        f" xmlns{':' + key if key else ''}={quoteattr(uri)}" for key, uri in namespaces.items()
    )
    names = {(each.text or "").strip("&;") for each in source.iter(etree.Entity)}
    text = _ENTITY.sub(lambda found: found[0] if found[1] in names else escape(found[0]), text)
    text = _BARE_SIGN.sub(lambda found: escape(found[0]), xml_safe(text))
    entities = "".join(f'<!ENTITY {name} "">' for name in names)
    try:
        return parse_xml(f"<!DOCTYPE text [{entities}]><text{declared}>{text}</text>".encode())
    except InvalidFile:
        return None
