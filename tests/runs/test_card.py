import re

import pytest
import yaml
from markdown_it import MarkdownIt

import lab
from lab.corpus.formats import native
from lab.document import Document, Mention
from lab.runs import export_model

ODD_TYPES = ["A_B & 5%", "a|b", "`x`", "<script>", "Город"]


@pytest.fixture
def run(tmp_path):
    for split in "train", "dev", "test":
        documents = [
            Document(
                f"{split}-{number}", f"Имя{'а' * number} здесь, {split}.", (Mention(0, 3 + number, name),)
            )
            for number, name in enumerate(ODD_TYPES)
        ]
        native.write(documents, tmp_path / "corpus" / f"{split}.jsonl")
    (tmp_path / "corpus/corpus.yaml").write_text("credit: The <b>Odd</b> corpus (Ivanova, 2020).")
    data = {"path": str(tmp_path / "corpus"), "language": "ru"}
    return lab.train({"data": data, "model": {"kind": "gazetteer"}, "score_test": True}, tmp_path / "runs")


def test_an_export_says_what_it_knows_how_it_scored_and_how_to_load_it(run, tmp_path, capsys):
    export_model(run.path, tmp_path / "first")
    export_model(tmp_path / "first", tmp_path / "out")
    _, header, card = (tmp_path / "out/README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(header)["language"] == "ru" and str(tmp_path) not in card
    page = MarkdownIt().enable("table").render(card)
    cells = re.findall("<td[^>]*>(.*?)</td>", page)
    assert cells[:3] == ["Micro average", f"{run.record.dev.micro_f1:.1f}", f"{run.record.test.micro_f1:.1f}"]
    shown = ["A_B &amp; 5%", "a|b", "`x`", "&lt;script&gt;", "Город"]
    assert set(cells[6::3]) == {f"<code>{name}</code>" for name in shown}
    assert "The &lt;b&gt;Odd&lt;/b&gt; corpus (Ivanova, 2020)." in page

    snippet = re.search("```python\n(.*?)```", card, re.DOTALL)[1]
    exec(snippet.replace("path/to/this/folder", str(tmp_path / "out")).replace("Your text.", "Имя."))
    assert capsys.readouterr().out.startswith("0 3 A_B & 5% Имя\n")
