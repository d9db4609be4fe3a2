import matplotlib

from lab.report import chart
from lab.report.sections.corpus import classes_figure


def test_it_names_a_font_to_install_only_for_letters_that_it_cannot_draw(monkeypatch):
    monkeypatch.setattr(chart, "_families", lambda: ["DejaVu Sans"])
    assert classes_figure({"Город": 3}).font_note is None
    assert "Loma" in classes_figure({"ตำแหน่ง": 3}).font_note


def test_a_users_matplotlib_settings_change_nothing(draw):
    plain = classes_figure({"CITY": 3}).render("svg")
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "axes.facecolor": "red"}):
        assert classes_figure({"CITY": 3}).render("svg") == plain
