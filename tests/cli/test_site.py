"""The static site, built for real."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from softcomp.cli import lessons
from softcomp.cli.main import main
from softcomp.core import places


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["site", str(folder)]) == 0
    return {
        path: BeautifulSoup(path.read_bytes(), "html.parser") for path in folder.rglob("*.html")
    }


def test_no_link_is_broken_and_nothing_is_loaded_from_elsewhere(pages):
    anchors = {path: {tag["id"] for tag in page.select("[id]")} for path, page in pages.items()}
    for path, page in pages.items():
        for tag in page.select("[href], [src]"):
            link = urlsplit(tag.get("href") or tag.get("src") or "")
            if link.scheme or link.netloc:
                assert tag.name == "a", f"{path.name} loads {link.geturl()}"
                continue
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            assert target.exists(), f"{path.name} links to {link.geturl()}"
            assert not link.fragment or link.fragment in anchors[target], link.geturl()


def test_each_lesson_has_its_figures_and_equations_but_no_solutions(pages):
    by_name = {path.stem: page for path, page in pages.items()}
    for lesson in lessons.find(places.notebooks()):
        page = by_name[lesson.name]
        assert len(page.select(".cell_output img")) == lesson.content.count(b'"image/png": "')
        assert bool(page.select(".equation math")) == (b"$$" in lesson.content)
        assert not [m.text for m in page.select("math") if re.search(r"\\[a-z]|&", m.text)]
        assert "SOLUTION" not in str(page)


def test_a_folder_of_the_users_is_refused(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["site", str(tmp_path)]) == 2
    assert "not a site of ours" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "mine"
