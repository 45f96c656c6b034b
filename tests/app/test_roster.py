import io
from datetime import date, datetime

import openpyxl
import pytest

from keenear.app.births import birth_months
from keenear.app.records import Child
from keenear.app.refusal import RefusalError
from keenear.app.roster import MAX_ROSTER_ROWS, read_roster

TODAY = date(2027, 1, 2)
MARCH, OCTOBER = date(2021, 3, 1), date(2020, 10, 1)
EXPECTED = [Child("Łucja Żak", MARCH, "Motylki"), Child("Jaś Bąk", OCTOBER, "Motylki")]


def roster(data):
    return read_roster(data if isinstance(data, bytes) else data.encode(), "r", "Motylki", TODAY)


def xlsx(*rows, more_sheets=0):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for _ in range(more_sheets):
        book.create_sheet()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


PLAIN = "Imię i nazwisko;Data urodzenia\r\nŁucja Żak;04.03.2021\r\nJaś Bąk;25.10.2020\r\n"
SAVED = {
    "Windows-1250": PLAIN.encode("cp1250"),
    "UTF-16 with tabs": PLAIN.replace(";", "\t").encode("utf-16"),
    "title and footer": f"Przedszkole nr 1;\nLista dzieci\n\n{PLAIN};\nRazem: 2;\nWychowawca: X;\n",
    "footer with values": f"{PLAIN}Razem;2\nWychowawca:;Anna Nowak\nSporządzono;02.01.2027\n",
    "fence and rule": f"```csv\n{PLAIN}-----;-----\n* * *\n```\n",
    "numbered columns": "Lp.;Dziecko;Urodzony\n1;2;3\n1;Łucja Żak;2021-03-04\n"
    "2;Jaś Bąk;2020-10-25\nRazem;;2",
    "English": "First name,Surname,DOB\nŁucja,Żak,3/4/2021\nJaś,Bąk,10/25/2020",
    "other people's columns": "Lp.;NAZWISKO;IMIE (IMIONA);Miejsce urodzenia;Data ur.;Imię matki\n"
    "1.;Żak;Łucja;Łódź;4 marca 2021 r.;Ewa\n2.;Bąk; Jaś ;Kraków;25 X 2020;Anna",
    "a group typed two ways": "Dziecko,Grupa,Urodzony\nŁucja Żak,Motylki,2021-03-04\n"
    "Jaś Bąk,MOTYLKI.,2020-10-25",
    "a parent's plain columns": "Imię;Nazwisko;Imię i nazwisko dziecka;Urodzony\n"
    "Ewa;Kot;Łucja Żak;2021-03-04\nAnna;Lis;Jaś Bąk;2020-10-25",
    "a child and a surname": "Dziecko;Nazwisko;Urodzony\nŁucja;Żak;2021-03-04\nJaś;Bąk;2020-10-25",
    "a nickname too": "Imię;Nazwisko;Pseudonim;Urodzony\nŁucja;Żak;Lu;2021-03-04\n"
    "Jaś;Bąk;;2020-10-25",
    "a total under the names": "Lp.;Dziecko;Urodzony\n1;Łucja Żak;2021-03-04\n"
    "2;Jaś Bąk;2020-10-25\nRazem;2",
    "captions": "Name;Born\nŁucja Żak;2021-03-04\n\nŻabki\nName;Born\nJaś Bąk;2020-10-25\n"
    "Stan na 1.09.2026\nmgr Anna Nowak",
    "PESEL": "Uczeń;Nr PESEL\nŁucja Żak;21230412342\nJaś  Bąk;20302512340",
    "xlsx": xlsx(
        ["Lista"],
        [None, "Imię", "Nazwisko", "Data\nurodzenia (dd.mm.rrrr)"],
        [None, "Łucja", "Żak", datetime(2021, 3, 4)],
        [None, "Jaś", "Bąk", "25.10.2020r."],
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_roster_as_schools_save_it(form):
    assert roster(SAVED[form]).children == EXPECTED


@pytest.mark.parametrize("name", ["Suma Anna", "Data Jan", "Jan Bąk (uwaga: alergia)"])
def test_a_child_is_not_taken_for_a_footer(name):
    assert roster(f"Dziecko;Urodzony\n{name};2021-03-04").children == [
        Child(name, MARCH, "Motylki")
    ]


def test_groups_guardians_and_missing_dates():
    found = roster("Dziecko;Grupa;Imię i nazwisko rodzica;Urodzony\nOla;Żabki;Ewa;brak\nRazem;;;")
    assert (found.children, found.skipped_lines) == ([Child("Ola", None, "Żabki", "Ewa")], [3])


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-03-04", "2021/3/4", "2021.03.04", "2021-03-04T00:00:00Z", "2021-03-04 00:00"),
        *("4.3.2021", "04.03.21", "14/03/2021", "03/14/2021", "03/03/2021", "14-03-2021"),
        *("4 marca 2021", "4 III 2021", "04-mar-21", "March 4, 2021", "Thursday, 4 March 2021"),
        *("2021-03", "03.2021", "marzec 2021", "mar-21", "20210304", "44259", "44259,0"),
    ],
)
def test_date_spellings(cell):
    assert birth_months({2: cell}, TODAY) == {2: MARCH}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Ola;04/03/2021", "Line 2: the date “04/03/2021” can be read in two ways"),
        ("Ola;04/03/2021\nAla;25/03/2021\nEla;03/25/2021", "Line 2: the date"),
        ("Ola;21-03-20", "can be read in two ways"),
        ("Ola;2021-03-04\nAla;31.02.2021", "Line 3: “31.02.2021” is not a date"),
        ("Ola;2031-03-04", "is not a date"),
        ("Ola;1985-03-04", "is not a date"),
        ("Ala;2021.03\nOla;2021.1", "Line 3: the date “2021.1” can be read in two ways"),
        ("Ola;2021", "is not a date"),
        ("Ola;5 lat", "is not a date"),
        ("Ola;21230412340", "is not a date of birth or a PESEL"),
        (";2021-03-04", "Line 2: there is a date of birth but no name"),
        ("", "no child under the header"),
        ("Ola;\n" * (MAX_ROSTER_ROWS + 1), "more than 5000 rows"),
    ],
    ids=lambda value: value[:30],
)
def test_a_doubtful_roster_is_refused_with_the_cause(rows, message):
    with pytest.raises(RefusalError, match=message):
        roster(f"Name;Born\n{rows}")


@pytest.mark.parametrize(
    "data", [b"", b"\xd0\xcf\x11\xe0\x00", b"PK\x03\x04x", b"Name;Town\nOla;X"]
)
def test_a_file_that_is_no_roster_says_what_is_needed(data):
    with pytest.raises(RefusalError, match="Save it as xlsx or CSV, with the headings"):
        roster(data)


@pytest.mark.parametrize("more_sheets", [0, 1])
def test_sheets_that_were_not_read_are_mentioned(client, more_sheets):
    data = xlsx(["Name", "Born"], ["Ola", None], more_sheets=more_sheets)
    message = client.post("/group/roster", content=data).json()["message"]
    assert ("kilka arkuszy" in message) == bool(more_sheets)


def test_importing_again_adds_only_the_new_and_a_bad_row_adds_nobody(client, store):
    def send(text):
        return client.post("/group/roster?file=Motylki.csv", content=text.encode()).json()

    assert send(PLAIN) == {"message": "Dodane dzieci: 2.", "url": "/group?group=Motylki"}
    assert "Wiersz 5" in send(f"{PLAIN}Ola;\nAla;wczoraj")["error"]
    assert send(f"{PLAIN}Ola;")["message"] == (
        "Dodane dzieci: 1. Już na liście: 2. Bez daty urodzenia: 1."
    )
    assert [standing.child.consent for standing in store.caseload()] == [None] * 3


def test_a_birth_month_missing_on_one_side_makes_no_second_child(store):
    store.add_roster([Child("Ola"), Child("Ala", MARCH), Child("Jaś"), Child("Jaś", MARCH)])
    again = [Child("Ola", MARCH), Child("Ala"), Child("Jaś", OCTOBER), Child("Jaś", MARCH)]
    assert store.add_roster([*again, Child("Ola", OCTOBER)]).new == [Child("Ola", OCTOBER)]
    assert [store.child(n).born for n in range(1, 6)] == [MARCH, MARCH, OCTOBER, MARCH, OCTOBER]


def test_two_columns_of_one_name_do_no_harm():
    found = roster("Dziecko;Urodzony;Telefon;Telefon\nOla;2021-03-04;1;2")
    assert found.children == [Child("Ola", MARCH, "Motylki")]


def test_lists_side_by_side_are_refused():
    with pytest.raises(RefusalError, match="two lists side by side"):
        roster("Lp.;Dziecko;Urodzony;Lp.;Dziecko;Urodzony\n1;Ola;2021-03-04;2;Ala;2021-03-04")


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["Żabki", "", "Sowy", ""], ["Żabki", "Żabki", "Sowy", "Sowy"]),
        (["Żabki", "Żabki", "Sowy", ""], ["Żabki", "Żabki", "Sowy", "Motylki"]),
    ],
)
def test_a_merged_group_cell_covers_its_rows(cells, groups):
    rows = [f"{cell};Ola {n};2021-03-04" for n, cell in enumerate(cells)]
    found = roster("\n".join(["Grupa;Dziecko;Urodzony", *rows]))
    assert [child.group_name for child in found.children] == groups


@pytest.mark.parametrize(
    "header", ["Imię;Nazwisko;Imię;Nazwisko", "Imię i nazwisko;Telefon;Imię;Nazwisko"]
)
def test_a_parents_name_is_never_guessed_to_be_the_childs(header):
    with pytest.raises(RefusalError, match="in two columns"):
        roster(f"Rodzic;;Dziecko\n{header};Urodzony\nMaria;Kot;Anna;Kot;2021-03-04")


def test_a_double_spaced_list_keeps_its_undated_child():
    found = roster("Name;Born\n\nAla;2021-03-04\n\nOla\n\nEla;2021-03-04")
    assert [child.name for child in found.children] == ["Ala", "Ola", "Ela"]


def test_a_formula_without_a_result_is_named_and_not_taken_for_an_empty_cell():
    with pytest.raises(RefusalError, match=r"Line 2: “=EDATE\(C2,12\)” is not a date"):
        roster(xlsx(["Name", "Born"], ["Ola", "=EDATE(C2,12)"]))


def test_a_changed_birth_month_is_refused_and_makes_no_second_child(store):
    store.add_roster([Child("Anna Kot", MARCH)])
    with pytest.raises(RefusalError, match="Anna Kot is already in this group with another"):
        store.add_roster([Child("Jan Lis", MARCH), Child("Anna Kot", OCTOBER)])
    assert [(s.child.name, s.child.born) for s in store.caseload()] == [("Anna Kot", MARCH)]


def test_the_same_list_under_another_name_makes_no_second_children(client, store):
    for file in ("Motylki.csv", "Motylki (1).csv"):
        data = f"{PLAIN}Ola;04.03.2021".encode()
        reply = client.post("/group/roster", params={"file": file}, content=data).json()
    assert "W innej grupie, więc bez zmian: Łucja Żak, Jaś Bąk." in reply["message"]
    assert store.groups() == {"Motylki": 3, "Motylki (1)": 1}
