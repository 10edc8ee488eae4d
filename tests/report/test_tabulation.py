import html
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from weka_ca.report.table import Table, render_markdown

MARKUP = st.text("ab1 \\`*_{}[]()<>#+-.!|&;~$:=\"'", min_size=1).map(str.strip).filter(bool)


@given(MARKUP)
def test_markdown_renders_any_text_literally(text):
    table = Table("Caption", ["Name", "Score"], [[text, 0.5]])
    rendered_html = MarkdownIt().enable(["table", "strikethrough"]).render(render_markdown(table))
    cells = re.findall("<td[^>]*>(.*?)</td>", rendered_html)
    assert [html.unescape(cell) for cell in cells] == [text, "0.5"] and "<" not in cells[0]


def test_markdown_right_aligns_numbers_and_marks_bold_cells():
    table = Table("T", ["Name", "Score"], [["two\nlines", 1.25], ["b", None]], "Note.", frozenset({(0, 1)}))
    assert render_markdown(table).split("\n\n") == [
        "**T**",
        "| Name | Score |\n| --- | ---: |\n| two lines | **1.25** |\n| b | – |",
        "Note.\n",
    ]
