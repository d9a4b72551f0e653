from seqkern.report.sheets import Sheet

SHEET = Sheet("50% of a_b", ["Label", "Score"], [["<b>|$(x) {a} \\input", "1.0"], ["[x] & ^~#", "2.0"]])


def test_latex_keeps_text_as_text():
    latex = SHEET.latex("mine")
    assert r"\caption{50\% of a\_b.}\label{tab:mine}" in latex
    assert r"\textless{}b\textgreater{}\textbar{}\$(x) \{a\} \textbackslash{}input & 1.0 \\" in latex
    assert r"{[}x] \& \textasciicircum{}\textasciitilde{}\# & 2.0 \\" in latex


def test_markdown_keeps_text_as_text():
    from markdown_it import MarkdownIt

    html = MarkdownIt("commonmark").enable("table").render(SHEET.markdown())
    assert "<td>&lt;b&gt;|$(x) {a} \\input</td>" in html
    assert "<td>[x] &amp; ^~#</td>" in html


def test_a_wide_table_goes_on_in_a_second_one_with_its_labels():
    latex = Sheet("Wide", ["Name", *map(str, range(10))], [["row", *["12.3 (10.1–14.5)"] * 10]]).latex()
    assert latex.count(r"\begin{longtable}") == latex.count("row & ") == 2
    assert latex.count("12.3 (10.1--14.5)") == 10
