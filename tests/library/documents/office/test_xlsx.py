import io
import subprocess

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from dragoman.documents.office.excel.formulas import with_columns_renamed
from support.documents import through_format
from support.office import NAMESPACES, by_table, edited, find, saved, texts, with_part
from support.programs import program

SHEET = "xl/worksheets/sheet1.xml"
MAIN = f'xmlns="{NAMESPACES["x"]}"'


def sheet_of(*rows, table=None):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    if table:
        sheet.add_table(Table(displayName="Sales", ref=table))
    return sheet


def with_cells(cells):
    return edited(saved(sheet_of([1]).parent), SHEET, "</row>", f"{cells}</row>")


def opened(data, **options):
    return openpyxl.load_workbook(io.BytesIO(data), **options).active


def translated(sheet, table, **request):
    output, extraction = by_table(".xlsx", saved(sheet.parent), table, **request)
    return opened(output), extraction


def test_text_changes_and_the_rest_stays():
    sheet = sheet_of(["Name", 3, "=B1*2", "Name", "two\nlines", "Sum"])
    sheet.title = "Name"
    sheet["A1"].comment = Comment("Check", "Ann")
    table = {"Name": " Titel", "two\nlines": "zwei\nZeilen", "Check": "Prüfen", "Sum": "=SUM(B1)"}
    result, extraction = translated(sheet, table)
    assert list(result.values) == [(" Titel", 3, "=B1*2", " Titel", "zwei\nZeilen", "=SUM(B1)")]
    assert (result["C1"].data_type, result["F1"].data_type) == ("f", "s")
    assert (result.title, result["A1"].comment.text) == ("Name", "Prüfen")
    assert extraction.units[0].place == "sheet 'Name', cell A1"


def test_rich_text_keeps_its_bold_word():
    sheet = sheet_of([CellRichText("A very ", TextBlock(InlineFont(b=True), "red"), " car")])
    table = {"A very <pair-1>red</pair-1> car": "Une voiture <pair-1>rouge</pair-1>"}
    plain, bold = opened(by_table(".xlsx", saved(sheet.parent), table)[0], rich_text=True)[
        "A1"
    ].value
    assert (plain, bold.text, bold.font.b) == ("Une voiture ", "rouge", True)


def test_escapes_phonetic_guides_and_strings_outside_the_shared_table():
    data = with_cells(
        '<c t="inlineStr"><is><t>a_x000D_b _x005F_x0041_</t><rPh sb="0" eb="1"><t>エー</t></rPh>'
        '</is></c><c t="str"><v>loose</v></c><c t="str"><f>C1</f><v>loose</v></c>'
    )
    output, extraction = through_format(".xlsx", data, lambda text: text + "\x01")
    assert texts(extraction) == ["a\rb _x0041_", "loose"]
    assert find(output, SHEET, "//x:t/text()") == ["a_x000D_b _x005F_x0041__x0001_"]
    assert find(output, SHEET, "//x:c[@t='str']/x:v/text()") == ["loose_x0001_"] * 2


def test_a_translation_too_long_for_a_cell_is_refused():
    table = {"fits": "é" * 32_767, "over": "😀" * 16_384}
    result, extraction = translated(sheet_of(["fits", "over"]), table)
    assert list(result.values) == [(table["fits"], "over")]
    assert "32,767" in extraction.units[1].warnings[0].message


def sales():
    return sheet_of(
        ["Item", "Price", "Cost", "State"],
        ["Car", 5, 1, "Sold"],
        ["Auto", 7, 2, "Very urgent"],
        [
            "auto",
            "=SUM(Sales[price])",
            "=SUM(Sales[[Price]:[Cost]])",
            '=COUNTIF(Sales[State],"sold")',
        ],
        ["=VLOOKUP(A4,A2:B3,2,FALSE)", '=COUNTIF(D2:D3,"*urgent*")'],
        table="A1:D3",
    )


SALES = {
    "Price": "Preis [#]",
    "Cost": "preis [#]",
    "State": "Stand, l'état",
    "Car": "Wagen",
    "Auto": "Wagen",
    "auto": "Kfz",
    "Sold": "Verkauft",
    "Very urgent": "Eilig",
}


def test_a_table_keeps_distinct_names_that_match_its_header():
    result, extraction = translated(sales(), SALES)
    header = [cell.value for cell in result[1]]
    assert header == ["Item", "Preis [#]", "preis [#] (Cost)", "Stand, l'état"]
    assert result.tables["Sales"].column_names == header
    assert result["B4"].value == "=SUM(Sales[Preis '['#']])"
    assert [result[name].value for name in ("A2", "A3", "A4")] == [
        "Wagen",
        "Wagen (Auto)",
        "Wagen (auto)",
    ]
    assert (result["D2"].value, result["D3"].value) == ("Sold", "Very urgent")
    assert [each.place[-2:] for each in extraction.skipped] == ["D2", "D3"]


@pytest.mark.slow
def test_libreoffice_works_out_the_same_results(tmp_path):
    (path := tmp_path / "sales.xlsx").write_bytes(
        by_table(".xlsx", saved(sales().parent), SALES)[0]
    )
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        program("soffice"),
        profile,
        "--headless",
        "--convert-to",
        "csv",
        "--outdir",
        tmp_path,
        path,
    ]
    subprocess.run(command, check=True, capture_output=True)
    lines = path.with_suffix(".csv").read_text(errors="replace").splitlines()
    assert lines[3:] == ["Wagen (auto),12,15,1", "7,1,,"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("T[[#This Row],[Old]]+[@Old]", "T[[#This Row],[New one]]+[@[New one]]"),
        ("\"[Old]\"&'[Old]'!A1&[1]!T[[#All],[Old]]&T[Older]", None),
    ],
)
def test_only_references_to_own_columns_are_renamed(formula, expected):
    assert with_columns_renamed(formula, {"old": "New one"}) == (expected or formula)


def test_a_cell_that_names_a_sheet_for_indirect_stays():
    sheet = sheet_of(["Sheet", '=INDIRECT(A1&"!C1")', "Word"])
    output, _ = through_format(".xlsx", saved(sheet.parent))
    assert [opened(output)[name].value for name in ("A1", "C1")] == ["Sheet", "WORD"]


def test_choices_and_filters_still_match_their_cells():
    sheet = sheet_of(["Yes"], ["Maybe"])
    rule = DataValidation(
        "list", '"Yes, No,Maybe"', sqref="A1:A2", promptTitle="Pick", prompt="One"
    )
    sheet.add_data_validation(rule)
    sheet.auto_filter.ref = "A1:A2"
    sheet.auto_filter.add_filter_column(0, ["Yes"])
    table = {"Yes": '"Ja"', "No": "Nein", "Maybe": "Nun, ja", "Pick": "W" * 33, "One": "Eins"}
    result, _ = translated(sheet, table)
    [rule] = result.data_validations.dataValidation
    assert (rule.formula1, rule.promptTitle, rule.prompt) == ('"""Ja"",Nein,Maybe"', "Pick", "Eins")
    assert list(result.values) == [('"Ja"',), ("Maybe",)]
    assert list(result.auto_filter.filterColumn[0].filters.filter) == ['"Ja"']


def test_a_pivot_cache_follows_its_cells_and_its_items_stay_distinct():
    cache = (
        f"<pivotCacheDefinition {MAIN}><cacheSource><worksheetSource/></cacheSource><cacheFields>"
        '<cacheField name="Item"><sharedItems><s v="Car"/><s v="Auto"/><s v="Wagen"/></sharedItems>'
        "</cacheField></cacheFields></pivotCacheDefinition>"
    )
    data = saved(sheet_of(["Item"], ["Car"], ["Auto"]).parent)
    data = with_part(data, "xl/workbook.xml", "pivotCacheDefinition", "xl/cache.xml", cache)
    output, _ = by_table(".xlsx", data, {"Item": "Ding", "Car": "Wagen", "Auto": "Kfz"})
    assert find(output, "xl/cache.xml", "//@name | //@v") == ["Ding", "Wagen (Car)", "Kfz", "Wagen"]
    assert list(opened(output).values) == [("Ding",), ("Wagen (Car)",), ("Kfz",)]


def test_a_footers_codes_stay_codes():
    footer = '&amp;L&amp;"Arial,Bold"&amp;12R&amp;&amp;D page &amp;P&amp;R&amp;D'
    added = f"<headerFooter><oddFooter>{footer}</oddFooter></headerFooter></worksheet>"
    data = edited(saved(sheet_of().parent), SHEET, "</worksheet>", added)
    output, _ = by_table(".xlsx", data, {"R&amp;D page <code>2</code>": "1 F&amp;E <code>2</code>"})
    assert find(output, SHEET, "//x:oddFooter/text()") == ['&L&"Arial,Bold"&12 1 F&&E &P&R&D']


def test_a_notes_author_keeps_their_name():
    notes = (
        f"<comments {MAIN}><authors><author>Ann Baker</author></authors>"
        '<comment ref="A1" authorId="0">'
        "<text><r><rPr><b/></rPr><t>Ann Baker:</t></r><r><t>Why</t></r></text></comment></comments>"
    )
    data = with_part(saved(sheet_of().parent), SHEET, "comments", "xl/notes.xml", notes)
    assert find(through_format(".xlsx", data)[0], "xl/notes.xml", "//x:t/text()") == [
        "Ann Baker:",
        "WHY",
    ]


def test_a_right_to_left_sheet_starts_at_the_right():
    result, _ = translated(sheet_of(["Name"]), {"Name": "שם"}, target="he")
    assert result.sheet_view.rightToLeft
