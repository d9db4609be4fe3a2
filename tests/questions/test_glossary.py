import pytest
from openpyxl import Workbook

from lab.errors import LabError
from lab.questions import QuestionSettings, build_questions
from lab.questions.glossary import Entry, load_glossary

ENTRIES = {"CITY": Entry(name="Город", definition="место, где живут"), "DATE": Entry(name="Дата")}
CSV = 'type,name,definition\nCITY,Город,"место, где живут"\nDATE,Дата,\n'
MENTIONS = [("CITY", "Тула"), ("DATE", "вчера")]


@pytest.fixture
def save(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.yaml", "CITY:\n  name: Город\n  definition: >\n    место,\n    где живут\nDATE: {name: Дата}"),
        ("g.csv", CSV),
        ("g.csv", CSV.replace("Город", "Го\u0301\xadрод")),
        ("G.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("g.csv", "Мои типы;;\n;;\nType; Name ;Definition\nCITY;Город;место, где живут\n;;\nDATE;Дата\n"),
        ("g.csv", ',name,notes,type,definition,\n,Город,да,CITY, "место,\nгде живут",\n,Дата,,DATE,,\n'),
        ("g.tsv", "type\tname\tdefinition\nCITY\tГород\tместо, где живут\nDATE\tДата\t\n"),
    ],
)
def test_files_as_people_save_them(save, name, text):
    assert load_glossary(save(name, text)).entries == ENTRIES


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", CSV.replace('"', ""), "g.csv, line 2: more cells"),
        ("g.csv", CSV.replace('живут"', "живут"), "g.csv, line 2: .*quote"),
        ("g.csv", CSV + "CITY,Село,\n", "g.csv, line 4: 'CITY' is listed twice"),
        ("g.csv", CSV + ",Село,\n", "g.csv, line 4: the type is empty"),
        ("g.csv", CSV.replace("name", "nmae"), "line 1: unknown column 'nmae'. Did you mean 'name'"),
        ("g.csv", CSV.replace("definition", "name"), "line 1: two columns"),
        ("g.csv", "CITY,Город\n", "no header"),
        ("g.csv", "type,name\n", "lists no types"),
        ("g.yaml", "CITY: {defintion: место}", "CITY: .*Did you mean 'definition'"),
        ("g.yaml", "CITY: Город", "CITY: .*name: "),
        ("g.yaml", "CITY: {name: a}\nCITY: {name: b}", "line 2: duplicate key"),
        ("g.xlsx", CSV, "not an Excel workbook"),
        ("g.ods", "", "neither a .yaml"),
        ("g.csv", "Тип;Назавние;Определение\nCITY;Город;место\n", "'назавние'. Did you mean 'название'"),
    ],
)
def test_faults_name_their_place(save, name, text, message):
    with pytest.raises(LabError, match=message):
        load_glossary(save(name, text))


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize("header", ["type;name;definition", "Тип сущности;НАЗВАНИЕ;Определение;Описание"])
def test_a_csv_from_excel(save, header, encoding):
    text = f"{header}\r\nCITY;Город;место, где живут\r\nDATE;Дата;\r\n"
    assert load_glossary(save("g.csv", text, encoding)).entries == ENTRIES


def test_a_western_code_page(save):
    path = save("g.csv", "type;name;definition\nLOC;Område;et sted på kortet, fx en ø\n", "cp1252")
    assert load_glossary(path).entry("LOC") == Entry(name="Område", definition="et sted på kortet, fx en ø")


def test_a_workbook(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Заметки"])
    sheet = workbook.create_sheet("Типы")
    for row in [["Мои типы"], [], [None, "Тип", "Название", "Определение"]]:
        sheet.append(row)
    for row in [[None, "CITY ", "Город", "место,\nгде живут"], [], [None, "DATE", "Дата"], [None, 7, 1984]]:
        sheet.append(row)
    workbook.save(tmp_path / "g.xlsx")
    assert load_glossary(str(tmp_path / "g.xlsx")).entries == ENTRIES | {"7": Entry(name="1984")}
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "g.xlsx")
    with pytest.raises(LabError, match="sheets 'Типы' and 'Типы Copy'"):
        load_glossary(str(tmp_path / "g.xlsx"))


def test_a_mistyped_shipped_name():
    with pytest.raises(LabError, match="Did you mean 'nerel'"):
        load_glossary("nerl")


@pytest.mark.parametrize(("name", "types"), [("nerel", 29), ("nerel-bio", 41)])
def test_a_shipped_glossary_is_complete(name, types):
    entries = load_glossary(name).entries.values()
    assert len({entry.name for entry in entries if entry.name and entry.definition}) == types


def test_a_partial_glossary_serves_until_a_missing_definition_is_needed(make_corpus, save):
    corpus = make_corpus(MENTIONS, glossary=save("g.yaml", "CITY: {name: Город, definition: место.}"))
    assert build_questions(corpus, QuestionSettings(template="keyword")) == {"CITY": "Город", "DATE": "Date"}
    with pytest.raises(LabError, match="no definition of 'DATE'"):
        build_questions(corpus, QuestionSettings(template="definition"))
    settings = QuestionSettings(template="definition", overrides={"DATE": "Когда?"})
    assert build_questions(corpus, settings) == {"CITY": "Город - это место.", "DATE": "Когда?"}


@pytest.mark.parametrize("row", ["City", "CITYS", "CITIES", "CTIY", "B-CITY", "СITY", "CI\u200bTY", "CIT"])
def test_a_type_spelt_otherwise_is_not_silently_dropped(make_corpus, save, row):
    corpus = make_corpus(MENTIONS, glossary=save("g.csv", CSV.replace("CITY", row)))
    with pytest.raises(LabError, match=f"says '{row}' where the corpus says 'CITY'"):
        build_questions(corpus, QuestionSettings())


def test_rows_of_other_types_are_allowed(make_corpus, save):
    corpus = make_corpus(
        MENTIONS, glossary=save("g.csv", "type,name\nCITY,Город\nCITIES,Города\nLAW,Закон\n")
    )
    assert build_questions(corpus, QuestionSettings(template="keyword")) == {"CITY": "Город", "DATE": "Date"}


def test_a_glossary_of_other_types_is_refused(make_corpus):
    with pytest.raises(LabError, match=r"none of the corpus's types.*DNA.*CITY, DATE"):
        build_questions(make_corpus(MENTIONS, glossary="genia"), QuestionSettings())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "g.yaml",
            "CITY: {synonyms: [село, ' малый  город', село], encyclopedia: Место., guideline: Ищите.}",
        ),
        ("g.yaml", "CITY:\n  synonyms: село, малый город\n  encyclopedia: Место.\n  guideline: Ищите."),
        ("g.csv", "type,synonyms,encyclopedia,guideline\nCITY,село; малый город;,Место.,Ищите.\n"),
        ("g.csv", 'type;guideline;encyclopedia;synonyms\nCITY;Ищите.;Место.;"село\nмалый город"\n'),
    ],
)
def test_synonyms_are_a_list_or_one_cell(save, name, text):
    entry = Entry(synonyms=("село", "малый город"), encyclopedia="Место.", guideline="Ищите.")
    assert load_glossary(save(name, text)).entries == {"CITY": entry}


@pytest.mark.parametrize("name", ["nerel", "nerel-bio", "genia"])
@pytest.mark.parametrize("field", ["synonyms", "encyclopedia", "guideline"])
def test_each_shipped_type_has_a_field_of_its_own(name, field):
    values = [getattr(entry, field) for entry in load_glossary(name).entries.values()]
    assert all(values)
    assert len(set(values)) == len(values)


def test_an_edited_file_is_read_again(make_corpus, save):
    corpus = make_corpus(MENTIONS, glossary=save("g.csv", CSV))
    assert build_questions(corpus, QuestionSettings(template="keyword"))["CITY"] == "Город"
    save("g.csv", CSV.replace("Город", "Аул"))
    assert build_questions(corpus, QuestionSettings(template="keyword"))["CITY"] == "Аул"
