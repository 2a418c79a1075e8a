import pytest
from hypothesis import given
from hypothesis import strategies as st

from ideatrace.sources.fields.tex import unicode_name, unicode_text


@pytest.mark.parametrize(
    ("written", "name"),
    [
        *((written, "Gödel") for written in (r"G{\"o}del", r"G\"odel", r"G\"{o}del", r"G{\"{o}}del", r"G\\" '"odel')),
        *((written, "García") for written in (r"Garc\'{\i}a", r"Garc{\'\i}a", r"Garc\'ia", r"Garc\'\i a")),
        (r"Fran\c{c}ois Erd\H{o}s", "François Erdős"),
        (r"Fran\c cois \v Sediv\'y", "François Šedivý"),
        (r"Rafa\l Kowalski", "Rafał Kowalski"),
        (r"Mart\'\i Sala", "Martí Sala"),
        (r"Micha{\l} \O stergaard", "Michał Østergaard"),
        (r"Mu\~noz, D.~E.", "Muñoz, D. E."),
        ("D.~E. Knuth", "D. E. Knuth"),
        (r"{AT\&T} & M\"uller", "AT&T & Müller"),
        ("Sean O'Neil", "Sean O'Neil"),
    ],
)
def test_accents_become_letters(written, name):
    assert unicode_name(written) == name


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (r"{BERT}: 50% of \emph{it} \& 5\% more", "BERT: 50% of it & 5% more"),
        (r"$\alpha$-helices in \texttt{numpy} for $5", r"$α$-helices in numpy for $5"),
        (r"The {$\beta$}-{VAE} and \ours{} in \LaTeX", "The β-VAE and ours in LaTeX"),
        (r"See \href{http://a.org}{this}", "See this"),
    ],
)
def test_no_word_of_a_title_is_lost(written, text):
    assert unicode_text(written) == text


def test_an_abstract_keeps_its_mathematics():
    assert unicode_text(r"{It} takes $O(n^{2} \log n)$", keep_math=True) == r"It takes $O(n^{2} \log n)$"


@given(st.lists(st.sampled_from([*"{}$%\\'~ a^_", r"\frac", r"\href", r"\begin", r"\c", r"\sqrt", r"\input"])))
def test_broken_tex_never_costs_the_text_before_it(pieces):
    assert unicode_name("Ada " + "".join(pieces)).startswith("Ada")
