from weka_ca.report.latex import escape_latex, render_latex
from weka_ca.report.table import Table


def test_commands_and_special_characters_are_escaped():
    assert escape_latex(r"\input{x} 5% a_b & $#") == r"\textbackslash{}input\{x\} 5\% a\_b \& \$\#"
    assert escape_latex("[1] <=50K -- ^^5c") == (
        r"{[}1{]} \textless{}=50K -{}- \textasciicircum{}\textasciicircum{}5c"
    )


def test_table_longer_than_a_page_is_split():
    short_latex, long_latex = (
        render_latex(Table("T", ["Name", "Score"], [["a", 1]] * row_count)) for row_count in (5, 100)
    )
    assert r"\begin{tabular}{lr}" in short_latex and short_latex.count(r"a & 1 \\") == 5
    assert long_latex.count(r"\begin{tabular}{lr}") == 3 and long_latex.count(r"a & 1 \\") == 100
