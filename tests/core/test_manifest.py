from zipfile import ZipFile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from keenear.core.errors import KeenearError
from keenear.core.manifest import read_manifest
from keenear.core.tables import read_table, write_tsv

TABLE = "path,text,speaker,age_months,room\na/żółw.wav,żółw,Łucja,61,1\nb.wav,książka,Jaś,,2\n"
EXPECTED = [
    ("a/żółw.wav", "żółw", "Łucja", 61, {"room": "1"}),
    ("b.wav", "książka", "Jaś", None, {"room": "2"}),
]


def read(tmp_path, data):
    (tmp_path / "m.csv").write_bytes(data.encode() if isinstance(data, str) else data)
    return read_manifest(tmp_path / "m.csv")


def summary(rows):
    return [(row.path, row.text, row.speaker, row.age_months, row.extra) for row in rows]


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE.replace(",", ";").replace("\n", "\r\n").encode("cp1250"),
        TABLE.replace(",", ";").encode("utf-8-sig"),
        TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        TABLE.replace("\n", "\r"),
        "sep=;\nGrupa Motylki;;\n;;\n" + TABLE.replace(",", ";").replace("\n", ";;\n;;;\n"),
        TABLE.replace("path,text,speaker,age_months", "Path , TEXT,Speaker,Age months"),
        TABLE.replace(",", ";").replace("61", "61,0"),
        TABLE.replace("książka", '"ksia\u0328z\u0307ka"'),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    assert summary(read(tmp_path, data)) == EXPECTED


def test_xlsx(tmp_path):
    book = openpyxl.Workbook()
    for line in TABLE.splitlines():
        book.active.append([int(c) if c.isdigit() else c or None for c in line.split(",")])
    book.save(tmp_path / "m.xlsx")
    assert summary(read_manifest(tmp_path / "m.xlsx")) == EXPECTED


def test_xlsx_with_a_wrong_size_or_a_remark_loses_no_row_and_a_cut_one_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["path", "text"], ["a", "b", "a remark"], ["c", "d"]):
        book.active.append(row)
    book.save(tmp_path / "good.xlsx")

    def changed(change):
        with ZipFile(tmp_path / "good.xlsx") as good, ZipFile(tmp_path / "m.xlsx", "w") as out:
            for name in good.namelist():
                out.writestr(name, change(good.read(name)) if "sheet1" in name else good.read(name))
        return read_manifest(tmp_path / "m.xlsx")

    assert [row.text for row in changed(lambda xml: xml.replace(b"A1:C3", b"A1"))] == ["b", "d"]
    with pytest.raises(KeenearError, match="not a readable xlsx"):
        changed(lambda xml: xml[:-200])


def test_a_hidden_sheet_is_passed_over_and_two_visible_lists_are_refused(tmp_path):
    book = openpyxl.Workbook()
    for sheet, path in ((book.active, "old.wav"), (book.create_sheet(), "new.wav")):
        sheet.append(["path", "text"])
        sheet.append([path, "sowa"])
    book.save(tmp_path / "both.xlsx")
    with pytest.raises(KeenearError, match="two sheets"):
        read_manifest(tmp_path / "both.xlsx")
    book.worksheets[0].sheet_state, book.active = "hidden", 1
    book.save(tmp_path / "m.xlsx")
    assert [row.path for row in read_manifest(tmp_path / "m.xlsx")] == ["new.wav"]


def test_a_formula_gives_its_saved_result(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "m.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["path", "text"])
        sheet.write_formula(1, 0, '=B2&".wav"', None, "sowa.wav")
        sheet.write(1, 1, "sowa")
    assert read_manifest(tmp_path / "m.xlsx")[0].path == "sowa.wav"


def test_a_line_break_in_a_tabbed_cell_makes_no_new_row(tmp_path):
    rows = read(tmp_path, 'path\ttext\tnote\r\na\tb\t"one\ntwo"\r\nc\td\t\r\n')
    assert [(row.line, row.extra["note"]) for row in rows] == [(2, "one\ntwo"), (4, "")]


def test_paths_are_found_from_the_manifest(tmp_path):
    assert read(tmp_path, "path,text\na\\b.wav,x\n")[0].file == tmp_path / "a" / "b.wav"


def test_a_lone_quote_in_a_tsv_is_text(tmp_path):
    rows = read(tmp_path, 'path\ttext\na\t"Tak, powiedział\nb\tnie"\n')
    assert [row.text for row in rows] == ['"Tak, powiedział', 'nie"']


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("file,word\na,b\n", "path and text"),
        ("path,text\n", "no recordings"),
        ("path,text,age_months\na,b,5;6\n", "line 2: age_months"),
        ("path,text,age_months\na,b,-3\n", "line 2: age_months"),
        ("path,text\na,b\nc,tak, nie\n", "line 3: more cells"),
        ('path,text\na,"b\nc,d\n', "line 2: a quote"),
        ("path,text,text\na,b,c\n", "two columns"),
        (b"PK\x03\x04broken", "xlsx"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, data, message):
    with pytest.raises(KeenearError, match=message):
        read(tmp_path, data)


@given(st.lists(st.text("aż\"',; =", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_written_cells_come_back(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "written.tsv"
    write_tsv(path, ["path", "text"], [["a", text] for text in texts])
    rows = read_table(path.read_bytes(), "m", lambda header: "text" in header, "text")
    assert [row.cells["text"] for row in rows] == texts
