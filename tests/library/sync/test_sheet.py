import random
import subprocess
from pathlib import Path

import openpyxl
import pytest

from dragoman.errors import InvalidFile
from dragoman.sync.sheet import Row, as_shown, as_written, fits, read_sheet, sheet_bytes
from support.office import members, saved
from support.programs import program

TEXTS = [
    "=1+1",
    "=SUM(A1:A3)",
    "+49 30 123",
    "-5",
    "@name",
    "007",
    "1/2",
    "1e5",
    "TRUE",
    "#N/A",
    "'quoted'",
    "  two spaces  around ",
    "one\ntwo\n",
    "\nafter a line",
    "one\r\ntwo",
    "a\ttab",
    "a\ttab\nand a line",
    "bell\x07 and \x1b[0m",
    "_x0041_ and _x000D_",
    "<b>&amp;</b> ]]>",
    "שלום\u200f 🙂 e\u0301\u00a0!",
    "word " * 2000,
]
SORT_AND_SAVE = """<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1"
 script:language="StarBasic">
Sub Review(source, result)
  Dim hidden(0) As New com.sun.star.beans.PropertyValue
  hidden(0).Name = "Hidden" : hidden(0).Value = True
  book = StarDesktop.loadComponentFromURL(source, "_blank", 0, hidden())
  sheet = book.Sheets(0)
  sheet.getCellRangeByName("E2").setPropertyValue("FormulaLocal", "0815")
  sheet.getCellRangeByName("F3").setString("x")
  Dim fields(0) As New com.sun.star.table.TableSortField
  fields(0).Field = 8 : fields(0).IsAscending = True
  Dim order(1) As New com.sun.star.beans.PropertyValue
  order(0).Name = "SortFields" : order(0).Value = fields()
  order(1).Name = "ContainsHeader" : order(1).Value = True
  table = sheet.getCellRangeByName("A1:K100")
  table.sort(order())
  Dim tests(0) As New com.sun.star.sheet.TableFilterField
  tests(0).Field = 8 : tests(0).IsNumeric = True : tests(0).NumericValue = -10
  tests(0).Operator = com.sun.star.sheet.FilterOperator.LESS
  sieve = table.createFilterDescriptor(True)
  sieve.ContainsHeader = True
  sieve.setFilterFields(tests())
  table.filter(sieve)
  Dim kind(0) As New com.sun.star.beans.PropertyValue
  kind(0).Name = "FilterName" : kind(0).Value = "Calc MS Excel 2007 XML"
  book.storeToURL(result, kind())
  book.close(True)
End Sub
</script:module>"""


def rows_of(texts):
    return [
        Row(f"u{at}", text, text, "en", "de", text, text, text, text, -at, text)
        for at, text in enumerate(texts)
    ]


def written(path, texts=TEXTS):
    path.write_bytes(sheet_bytes(rows_of(texts), path))
    return path


def contents(path):
    return {
        each.id: (each.source, each.translation, each.is_approved, each.fault)
        for each in read_sheet(path)
    }


def expected(texts=TEXTS):
    return {f"u{at}": (as_shown(t), as_shown(t), False, None) for at, t in enumerate(texts)}


@pytest.mark.parametrize("name", ["r.xlsx", "r.xlf"])
def test_every_text_comes_back_as_it_was(tmp_path, name):
    chance = random.Random(1)
    pieces = [*" \t\n\x01=_'<&é", "_x0041_", "x000D", "_x", "🙂"]
    texts = TEXTS + ["a" + "".join(chance.choices(pieces, k=6)) for _ in range(300)]
    answers = read_sheet(written(tmp_path / name, texts))
    assert [as_written(a.translation, t) for a, t in zip(answers, texts, strict=True)] == texts


def test_text_stays_text_in_its_cells(tmp_path):
    path = written(tmp_path / "r.xlsx")
    assert b"<f" not in members(path.read_bytes())["xl/worksheets/sheet1.xml"]
    for column in openpyxl.load_workbook(path).active.iter_cols():
        if column[0].value != "Score":
            kinds = {(cell.data_type, cell.number_format) for cell in column if cell.value}
            assert kinds == {("s", "@")}


@pytest.mark.slow
def test_a_sheet_that_libreoffice_has_sorted_filtered_and_saved_reads_the_same(tmp_path):
    path, result = written(tmp_path / "r.xlsx"), tmp_path / "back.xlsx"
    office = [program("soffice"), f"-env:UserInstallation={tmp_path.as_uri()}/p", "--headless"]
    subprocess.run([*office, "--terminate_after_init"], check=True, timeout=120)
    (tmp_path / "p/user/basic/Standard/Module1.xba").write_text(SORT_AND_SAVE)
    macro = f'macro:///Standard.Module1.Review("{path.as_uri()}","{result.as_uri()}")'
    subprocess.run([*office, macro], check=True, timeout=120)

    sheet = openpyxl.load_workbook(result).active
    assert sheet["K2"].value == f"u{len(TEXTS) - 1}"
    assert sheet.row_dimensions[len(TEXTS)].hidden
    edits = {"u0": (TEXTS[0], "0815", False, None), "u1": (TEXTS[1], TEXTS[1], True, None)}
    assert contents(result) == expected() | edits


def test_columns_may_be_moved_and_rows_and_sheets_added(tmp_path):
    path = written(tmp_path / "r.xlsx", ["Save", "Open"])
    book = openpyxl.load_workbook(path)
    book.active.move_range("K1:K3", cols=3)
    book.active.delete_cols(1, 2)
    book.active.insert_rows(1, 2)
    book.active["A1"] = "For Anna"
    book.create_sheet("Notes", 0).append(["Translation is hard"])
    book.save(path)
    assert contents(path) == expected(["Save", "Open"])


@pytest.mark.parametrize(
    ("cell", "value", "fault"),
    [("E2", "=A1", "formula"), ("E2", 7, "number"), ("F2", "maybe", "Approved must be")],
)
def test_a_cell_that_cannot_be_trusted_is_named(tmp_path, cell, value, fault):
    book = openpyxl.load_workbook(path := written(tmp_path / "r.xlsx", ["Save"]))
    book.active[cell] = value
    book.save(path)
    [answer] = read_sheet(path)
    assert (answer.place, fault in answer.fault) == ("row 2 (Save, Save)", True)


def test_a_text_is_never_cut_to_fit_a_cell():
    [longest, too_long] = rows_of(["a" * 32_767, "🙂" * 16_384])
    assert fits(longest, Path("r.xlsx"))
    assert (fits(too_long, Path("r.xlsx")), fits(too_long, Path("r.xlf"))) == (False, True)


def test_xliff_is_read_as_translators_tools_save_it(tmp_path):
    path = written(tmp_path / "r.xlf", ["One. Two.", "Open"])
    text = path.read_text().replace('"UTF-8"', '"UTF-16"').replace("'UTF-8'", "'UTF-16'")
    segments = '<mrk mtype="seg" mid="1">Eins.</mrk> <mrk mtype="seg" mid="2">Zwei.</mrk>'
    text = text.replace(">One. Two.</target>", f">{segments}</target>")
    text = text.replace('needs-review-translation">Open', 'signed-off">Open')
    path.write_text(text, encoding="utf-16", newline="\r\n")
    assert contents(path) == {
        "u0": ("One. Two.", "Eins. Zwei.", False, None),
        "u1": ("Open", "Open", True, None),
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("r.ods", b"PK", "save it as .xlsx"),
        ("r.xlsx", b"File,Key", "not an Excel workbook"),
        ("r.xlsx", saved(openpyxl.Workbook()), "no sheet has the columns"),
        ("r.xlf", b'<xliff version="2.0"/>', "not XLIFF 1.2"),
        ("r.xlf", b"<xliff", "not well-formed"),
    ],
    ids=range(5),
)
def test_another_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidFile, match=cause):
        read_sheet(tmp_path / name)
