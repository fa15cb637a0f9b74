import io
import subprocess

import docx
import pytest
from lxml import etree

from support.documents import through_format
from support.office import (
    NAMESPACES,
    by_table,
    field,
    field_edge,
    field_start,
    find,
    members,
    paragraph,
    run,
    saved,
    texts,
    with_part,
    word_file,
    zipped,
)
from support.programs import program

BODY = "word/document.xml"
BOLD = "<w:b/>"
TAB = "<w:r><w:tab/></w:r>"


def outline(data, part=BODY):
    """The texts, with the names of the other things that lie among them."""
    found = find(data, part, "//w:r/*[not(self::w:rPr)] | //w:p/*[not(self::w:r or self::w:pPr)]")
    names = (
        each.get(f"{{{NAMESPACES['w']}}}fldCharType") or etree.QName(each).localname
        for each in found
    )
    return "".join(
        each.text if name == "t" else f"[{name}]" for each, name in zip(found, names, strict=True)
    )


def units_of(*content):
    return texts(through_format(".docx", word_file(paragraph(*content)))[1])


def comment_start(number):
    return f'<w:commentRangeStart w:id="{number}"/>'


def comment_end(number):
    return f'<w:commentRangeEnd w:id="{number}"/><w:r><w:commentReference w:id="{number}"/></w:r>'


def control(properties, content):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            [
                "fol",
                '<w:proofErr w:type="spellStart"/>',
                run("low", '<w:lang w:val="en-GB"/>'),
                '<w:r w:rsidR="1"><w:lastRenderedPageBreak/><w:t>e</w:t><w:softHyphen/></w:r>',
                run("d", '<w:noProof/><w:rFonts w:hint="cs"/><w:spacing w:val="-2"/>'),
            ],
            ["followed"],
        ),
        ([run("All", BOLD), " ", run("bold", BOLD)], ["All bold"]),
        ([run("Mostly bold ", BOLD), "text"], ["Mostly bold <pair-1>text</pair-1>"]),
        (["1.2", TAB, "Heading", TAB, field("PAGEREF a", "3")], ["Heading"]),
        (["Page ", field("PAGE", "1")], ["Page <code>1</code>"]),
        (
            ["See ", '<w:fldSimple w:instr="REF a">' + run("Results") + "</w:fldSimple>"],
            ["See <pair-1>Results</pair-1>"],
        ),
        (["See ", field("REF a \\r", "2.a")], ["See <code>1</code>"]),
        (
            ["Let ", "<m:oMath><m:r><m:t>ab</m:t></m:r></m:oMath>", " grow"],
            ["Let <code>1</code> grow"],
        ),
        (["Thanks ", run("J", '<w:rFonts w:ascii="Wingdings"/>')], ["Thanks <code>1</code>"]),
        (["<w:r><w:t>one</w:t><w:br/><w:t>line</w:t></w:r>"], ["one <wrap-1/>line"]),
        (["<w:r><w:t>\n  bare\n</w:t></w:r>", "ly"], ["barely"]),
        (
            ["In ", "<w:smartTag><w:smartTagPr/>" + run("May") + "</w:smartTag>"],
            ["In <pair-1>May</pair-1>"],
        ),
        (
            [
                f"<w:r><w:ruby><w:rt>{run('にほん')}</w:rt>"
                f"<w:rubyBase>{run('日本')}</w:rubyBase></w:ruby></w:r>",
                "です",
            ],
            ["日本です"],
        ),
        (["Seen ", run("secret", "<w:vanish/>"), "here"], ["secret", "Seen <point-1/>here"]),
        (["On ", control("<w:date/>", run("3 May"))], ["On <code>1</code>"]),
        (["Say ", control("<w:text/>", run("hello"))], ["hello", "Say <code>1</code>"]),
        ([field_start("PAGE"), "never ended"], ["never ended"]),
    ],
)
def test_what_the_model_reads(content, expected):
    assert units_of(*content) == expected


def test_bold_and_a_link_move_with_their_words():
    link = '<w:hyperlink w:anchor="a" w:tooltip="Go">' + run("book", "<w:i/>") + "</w:hyperlink>"
    data = word_file(paragraph("I have ", run("read", BOLD), " the ", link))
    source = "I have <pair-1>read</pair-1> the <pair-2>book</pair-2>"
    german = "Ich habe das <pair-2>Buch</pair-2> <pair-1>gelesen</pair-1> &amp; &lt;w:p&gt;"
    output, _ = by_table(".docx", data, {source: german, "Go": "Los"})
    [result] = docx.Document(io.BytesIO(output)).paragraphs
    assert result.text == "Ich habe das Buch gelesen & <w:p>"
    assert [each.text for each in result.runs if each.bold] == ["gelesen"]
    assert [(each.text, each.italic) for each in result.hyperlinks[0].runs] == [("Buch", True)]
    assert find(output, BODY, "//@w:tooltip") == ["Los"]


def test_a_comment_and_its_reply_both_land_on_their_words():
    content = [comment_start(1), comment_start(2), "red", comment_end(1), comment_end(2), " car"]
    source = "<pair-1><pair-2>red</pair-2></pair-1> car"
    french = "voiture <pair-1><pair-2>rouge</pair-2></pair-1>"
    output, _ = by_table(".docx", word_file(paragraph(*content)), {source: french})
    ends = "[commentRangeEnd][commentReference]" * 2
    assert outline(output) == f"voiture {'[commentRangeStart]' * 2}rouge{ends}"


def test_a_range_that_crosses_another_still_starts_before_it_ends():
    start, end = '<w:bookmarkStart w:id="5"/>', '<w:bookmarkEnd w:id="5"/>'
    data = word_file(
        paragraph("a ", comment_start(1), "b ", start, "c", comment_end(1), " d", end, " e")
    )
    source = "a <pair-1>b <point-2/>c</pair-1> d<point-3/> e"
    output, _ = by_table(".docx", data, {source: "D<point-3/> <pair-1>B <point-2/>C</pair-1>"})
    assert outline(output).index("bookmarkStart") < outline(output).index("bookmarkEnd")
    assert outline(output).startswith("D")


def test_fields_across_paragraphs_stay_live():
    entry = field_start("HYPERLINK \\l a") + run("Costs") + TAB + field("PAGEREF a", "2")
    data = word_file(
        paragraph(field_start("TOC \\o"), entry, field_edge("end"))
        + paragraph("Plans", field_edge("end"), "after")
        + paragraph(field_start("BIBLIOGRAPHY"), "Some book")
        + paragraph("Another book", field_edge("end"), "after")
    )
    output, extraction = through_format(".docx", data)
    expected = outline(data)
    for word in ("Costs", "Plans", "after"):
        expected = expected.replace(word, word.upper())
    assert outline(output) == expected
    assert find(output, BODY, "//w:instrText/text()") == find(data, BODY, "//w:instrText/text()")
    assert [(each.place, "BIBLIOGRAPHY" in each.message) for each in extraction.skipped] == [
        ("paragraph 3", True)
    ]


def test_tracked_changes_stay_tracked_and_take_in_nothing_else():
    deleted = '<w:del w:id="1"><w:r><w:delText>never</w:delText></w:r></w:del>'
    inserted = f'<w:ins w:id="2">{run("always")}</w:ins>'
    data = word_file(paragraph("We", deleted, " ", deleted, inserted, " win"))
    source = "We<point-1/> <pair-2>always</pair-2> win"
    output, _ = by_table(".docx", data, {source: "Wir siegen <pair-2>im<point-1/>mer</pair-2>"})
    assert "".join(find(output, BODY, "//w:ins//w:t/text()")) == "immer"
    assert find(output, BODY, "//w:p/w:del//w:delText/text()") == ["never"] * 2
    assert outline(output).startswith("Wir siegen [del][delText][ins]")


def test_a_tracked_change_of_formatting_gets_an_id_in_each_run():
    changed = '<w:i/><w:rPrChange w:id="1" w:author="A"><w:rPr/></w:rPrChange>'
    data = word_file(paragraph(run("A long text ", changed), run("bold", BOLD)))
    table = {"A long text <pair-1>bold</pair-1>": "Ein <pair-1>fetter</pair-1> Text"}
    assert sorted(find(by_table(".docx", data, table)[0], BODY, "//@w:id")) == ["1", "2"]


def test_every_story_is_translated_and_has_a_place():
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    shape = (
        '<w:r><mc:AlternateContent><mc:Choice Requires="wp"><w:drawing><wp:anchor>'
        f'<wp:docPr descr="A box"/>{box}</wp:anchor></w:drawing></mc:Choice><mc:Fallback><w:pict>'
        f'<v:shape alt="dog.jpg">{box}<v:textpath string="Draft"/></v:shape></w:pict></mc:Fallback>'
        "</mc:AlternateContent></w:r>"
    )
    note = '<w:{0} w:id="7">' + paragraph("Note") + "</w:{0}>"
    data = word_file(
        paragraph("One") + f"<w:tbl><w:tr><w:tc>{paragraph('Two', shape)}</w:tc></w:tr></w:tbl>",
        header=paragraph("Top"),
        footnotes='<w:footnote w:type="separator"><w:p/></w:footnote>' + note.format("footnote"),
        endnotes=note.format("endnote"),
        comments=note.format("comment"),
        numbering='<w:lvlText w:val="Chapter %1.%2"/><w:lvlText w:val="o"/>',
    )
    output, extraction = through_format(".docx", data)
    assert [(unit.place, unit.text) for unit in extraction.units] == [
        ("paragraph 1", "One"),
        ("paragraph 2", "Two"),
        ("paragraph 2, alt text", "A box"),
        ("paragraph 2, text box", "Boxed"),
        ("paragraph 2, text box", "Boxed"),
        ("paragraph 2", "Draft"),
        ("header 1", "Top"),
        ("footnote 1", "Note"),
        ("endnote 1", "Note"),
        ("comment 1", "Note"),
        ("a numbered list's label", "Chapter <code>0</code>"),
    ]
    shown = find(output, BODY, "//w:t/text() | //@descr | //@alt | //@string")
    assert shown == ["ONE", "TWO", "A BOX", "BOXED", "dog.jpg", "BOXED", "DRAFT"]
    assert outline(output, "word/footnotes.xml") == "NOTE"
    assert find(output, "word/numbering.xml", "//@w:val") == ["CHAPTER %1.%2", "o"]


def test_a_bound_control_changes_with_its_stored_value():
    def bound(path, text):
        binding = f'<w:dataBinding w:xpath="{path}" w:storeItemID="{{AB}}"/><w:text/>'
        return paragraph(control(binding, run(text)))

    choices = '<w:dropDownList><w:listItem w:displayText="Yes" w:value="y"/></w:dropDownList>'
    data = word_file(
        bound("/n:form[1]/n:aim[2]", "Grow")
        + bound("/n:coreProperties[1]/m:creator[1]", "Ann Baker")
        + paragraph(control(choices, run("Yes")))
    )
    store = '<form xmlns="n"><aim>Grow</aim><aim>Grow</aim></form>'
    data = with_part(data, BODY, "customXml", "x/item.xml", store)
    identity = '<d:datastoreItem xmlns:d="d" d:itemID="{ab}"/>'
    output, _ = through_format(
        ".docx", with_part(data, "x/item.xml", "customXmlProps", "x/id.xml", identity)
    )
    assert find(output, BODY, "//w:t/text()") == ["GROW", "Ann Baker", "YES"]
    assert find(output, BODY, "//w:listItem/@*") == ["YES", "y"]
    assert find(output, "x/item.xml", "//text()") == ["Grow", "GROW"]


@pytest.mark.parametrize(
    ("target", "stated"),
    [
        ("de", {"val": "de-DE", "eastAsia": "en-US", "bidi": "ar-SA"}),
        ("pt-PT", {"val": "pt-PT", "eastAsia": "en-US", "bidi": "ar-SA"}),
        ("zh-Hant", {"val": "zh-TW", "eastAsia": "zh-TW", "bidi": "ar-SA"}),
        ("he", {"val": "he-IL", "eastAsia": "en-US", "bidi": "he-IL"}),
    ],
)
def test_the_language_is_set(target, stated):
    document = docx.Document()
    document.add_paragraph("Hello")
    output, _ = through_format(".docx", saved(document), target=target)
    [language] = find(output, "word/styles.xml", "//w:docDefaults//w:lang")
    assert {etree.QName(key).localname: value for key, value in language.items()} == stated


def test_the_direction_turns_and_turns_back_in_the_order_of_the_schema():
    properties = '<w:pPr><w:pStyle w:val="a"/><w:tabs/><w:spacing/><w:jc w:val="left"/></w:pPr>'
    content = paragraph(properties, run("Open it", '<w:b/><w:sz w:val="30"/><w:u/><w:specVanish/>'))
    data = word_file(
        f"<w:tbl><w:tblPr><w:tblStyle/><w:tblW/></w:tblPr><w:tr><w:tc>{content}</w:tc></w:tr>"
        "</w:tbl><w:sectPr><w:pgSz/><w:cols/><w:docGrid/></w:sectPr>"
    )
    output, _ = by_table(".docx", data, {"Open it": "פתח את Microsoft Word 365."}, target="he")

    def names(path):
        return " ".join(etree.QName(each).localname for each in find(output, BODY, f"{path}/*"))

    assert names("//w:pPr") == "pStyle tabs bidi spacing jc"
    assert names("//w:r[1]/w:rPr") == "b bCs sz szCs u rtl lang specVanish"
    assert names("//w:tblPr") == "tblStyle bidiVisual tblW"
    assert names("//w:sectPr") == "pgSz cols bidi docGrid"
    assert find(output, BODY, "//w:r[not(w:rPr/w:rtl)]/w:t/text()") == ["Microsoft Word 365"]
    hebrew, _ = by_table(".docx", data, {"Open it": "פתח"}, target="he")
    english, _ = by_table(".docx", hebrew, {"פתח": "Open"}, target="en")
    assert find(english, BODY, "//w:bidi | //w:rtl | //w:bidiVisual") == []


def test_a_strict_file_with_parts_of_other_names():
    data = word_file(paragraph("Plain and ", run("bold", BOLD)), header=paragraph("Top"))
    parts = {
        name.replace("header", "Head er"): content.replace(b"/header.xml", b"/head%20er.xml")
        .replace(NAMESPACES["w"].encode(), b"http://purl.oclc.org/ooxml/wordprocessingml/main")
        .replace(
            NAMESPACES["r"].encode(), b"http://purl.oclc.org/ooxml/officeDocument/relationships"
        )
        for name, content in members(data).items()
    }
    output, _ = through_format(".docx", zipped(parts))
    assert find(output, BODY, "//text()") == ["PLAIN AND ", "BOLD"]
    assert find(output, "word/Head er.xml", "//text()") == ["TOP"]
    assert NAMESPACES["w"].encode() not in members(output)[BODY]


def test_a_translation_that_lost_a_mark_leaves_its_paragraph_alone():
    data = word_file(paragraph("Page ", field("PAGE", "1")))
    output, extraction = through_format(".docx", data, lambda _: "Seite")
    assert outline(output) == outline(data)
    assert "did not survive" in extraction.units[0].warnings[0].message


@pytest.mark.slow
def test_libreoffice_shows_the_translation_with_a_live_field(tmp_path):
    data = word_file(paragraph("This is ", run("page ", BOLD), field("PAGE", "99")))
    (path := tmp_path / "page.docx").write_bytes(through_format(".docx", data)[0])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        program("soffice"),
        profile,
        "--headless",
        "--convert-to",
        "pdf",
        "--outdir",
        tmp_path,
        path,
    ]
    subprocess.run(command, check=True, capture_output=True)
    shown = subprocess.check_output(
        [program("pdftotext"), path.with_suffix(".pdf"), "-"], text=True
    )
    assert shown.strip() == "THIS IS PAGE 1"
