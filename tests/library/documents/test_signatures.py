"""A signature does not outlast the text that it signed."""

import io
import zipfile

import docx
import openpyxl
import pptx
import pytest

from support.documents import through_format, unchanged

PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"
SIGNATURE_TYPE = "application/vnd.openxmlformats-package.digital-signature"


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def office_file(extension):
    if extension == ".docx":
        (document := docx.Document()).add_paragraph("Hello")
    elif extension == ".xlsx":
        (document := openpyxl.Workbook()).active["A1"] = "Hello"
    else:
        document = pptx.Presentation()
        document.slides.add_slide(document.slide_layouts[0]).shapes.title.text = "Hello"
    document.save(file := io.BytesIO())
    return members(file.getvalue())


def signed(parts, folder):
    def relationship(kind, target):
        return f'<Relationship Id="s" Type="{PACKAGE}/digital-signature/{kind}" Target="{target}"/>'

    def with_more(name, more):
        start, mark, end = parts[name].decode().rpartition("</")
        return {name: start + more + mark + end}

    types = (
        f'<Default Extension="sigs" ContentType="{SIGNATURE_TYPE}-origin"/><Override'
        f' PartName="/{folder}/sig1.xml" ContentType="{SIGNATURE_TYPE}-xmlsignature+xml"/>'
    )
    link = relationship("signature", "sig1.xml")
    listing = f'<Relationships xmlns="{PACKAGE}">{link}</Relationships>'
    return {
        **parts,
        **with_more("[Content_Types].xml", types),
        **with_more("_rels/.rels", relationship("origin", f"{folder}/origin.sigs")),
        f"{folder}/origin.sigs": "",
        f"{folder}/_rels/origin.sigs.rels": listing,
        f"{folder}/sig1.xml": "<Signature/>",
    }


def codes(extraction):
    return [each.code for each in extraction.skipped]


@pytest.mark.parametrize("extension", [".docx", ".xlsx", ".pptx"])
@pytest.mark.parametrize("folder", ["_xmlsignatures", "package/services"])
def test_an_office_file_comes_out_as_if_it_had_never_been_signed(extension, folder):
    parts = office_file(extension)
    expected, plain = through_format(extension, zipped(parts))
    data = zipped(signed(parts, folder))
    output, extraction = through_format(extension, data)
    assert list(members(output)) == list(members(expected))
    assert not any(
        b"sig" in members(output)[name] for name in ("_rels/.rels", "[Content_Types].xml")
    )
    assert (codes(plain), codes(extraction)) == ([], ["signature_removed"])
    output, extraction = through_format(extension, data, unchanged)
    assert (output, codes(extraction)) == (data, [])


def test_open_document_keeps_only_the_signature_of_its_macros():
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    names = ["META-INF/documentsignatures.xml", "META-INF/macrosignatures.xml"]
    entries = "".join(f'<m:file-entry m:full-path="{name}" m:media-type=""/>' for name in names)
    parts = {
        "content.xml": f'<o:document-content xmlns:o="{urn}:office:1.0" xmlns:t="{urn}:text:1.0">'
        "<o:body><o:text><t:p>Hello</t:p></o:text></o:body></o:document-content>",
        "META-INF/manifest.xml": f'<m:manifest xmlns:m="{urn}:manifest:1.0">{entries}</m:manifest>',
    }
    output, extraction = through_format(".odt", zipped(parts | dict.fromkeys(names, "<s/>")))
    manifest = members(output)["META-INF/manifest.xml"].decode()
    assert [(name in members(output), name in manifest) for name in names] == [(0, 0), (1, 1)]
    assert codes(extraction) == ["signature_removed"]


def test_a_book_loses_its_signatures():
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="a.opf"/></container>',
        "a.opf": '<package xmlns="http://www.idpf.org/2007/opf">'
        "<metadata><title>Hello</title></metadata><spine/></package>",
    }
    output, extraction = through_format(
        ".epub", zipped(parts | {"META-INF/signatures.xml": "<s/>"})
    )
    assert (list(members(output)), codes(extraction)) == (list(parts), ["signature_removed"])
