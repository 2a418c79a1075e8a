import gzip
import io
import itertools
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes.arxiv_source_server import tarred
from ideatrace.sources.manuscripts.latex import archives
from ideatrace.sources.manuscripts.latex.archives import unpacked
from ideatrace.sources.manuscripts.latex.paper import read_latex
from ideatrace.studies.errors import IdeatraceError

BIB = "".join(
    f"@article{{{key}, title={{On {key}}}, author={{Ann {key.title()}}}, year=2001}}\n" for key in ["zed", "amy", "bob"]
)


def read(introduction, preamble="", after=r"\bibliography{refs}", **others):
    main = (
        rf"\documentclass{{article}}{preamble}" + "\n" + rf"\begin{{document}}\section{{Introduction}} {introduction}"
    )
    files = {"main.tex": main + "\n" + rf"\section{{More}}{after}\end{{document}}", "refs.bib": BIB}
    files |= {name.replace("_", "."): text for name, text in others.items()}
    return read_latex({name: text.encode() for name, text in files.items()}, None, "paper")


@pytest.mark.parametrize(
    ("preamble", "written", "expected"),
    [
        ("", r"\citet{zed} and \citep[see][p.~3]{amy, zed}.", "[1] and [1, 2]."),
        ("", r"\Textcite{zed} saw~\parencites(a)(b)[1]{amy}[2]{bob}.", "[1] saw [2, 3]."),
        ("", r"\citeauthor*{zed} (\citeyear{zed}) saw", "[1] saw"),
        (r"\defcitealias{zed}{Z01}", r"\citep[hereafter Z01]{zed} or \citetalias{zed}", "[1] or [1]"),
        ("", r"\citep[but see \citealt{amy}]{zed}", "[1, 2]"),
        ("", r"\newcite{zed} or \refcite{amy} or \bibentry{bob}", "[1] or [2] or [3]"),
        ("", r"\iffalse \ifdraft a\fi \cite{amy}\fi\cite{zed}", "[1]"),
        (r"\def\by#1{\@ifundefined{x}{\citet{#1}}{}}", r"\by{zed}", "[1]"),
        ("", r"After \citet{zed}, \citet{amy} saw", "After [1], [2] saw"),
        ("", r"a\cite{zed}, \cite{amy} b", "a [1, 2] b"),
        (r"\newcommand{\see}[2][cf.]{#1 \cite{#2}}", r"\see{zed} \see[e.g.]{amy}", "cf. [1] e.g. [2]"),
        (r"\def\c#1{\cite{#1}}\let\r\c", r"\r{zed}", "[1]"),
        (r"\newcommand{\mycite}[1]{\citeauthor{#1}'s work}", r"\mycite{zed}", "[1]'s work"),
        (r"\let\old\cite\renewcommand{\cite}[1]{\old{#1}}", r"\cite{zed}", "[1]"),
        ("", "5\\% % \\cite{amy}\n\\cite{zed}", "5% [1]"),
        ("", r"\iffalse \cite{amy}\ifx a\fi\else b \fi\begin{comment}\cite{bob}\end{comment}\cite{zed}", "b [1]"),
        (r"\newif\iflong\longfalse", r"\iflong \cite{amy}\fi\cite{zed}", "[1]"),
        ("", r"$x\in[0, 1]$ in [2] \cite{zed}\label{amy}", r"$x\in[0, 1]$ in (2) [1]"),
        (r"\def\a{\b}\def\b{\a x}", r"\a\ \cite{zed}", "x [1]"),
        ("", r"\begin{figure}\caption{\cite{amy}}\end{figure}\cite{zed}", "[1]"),
        (r"\NewDocumentCommand{\ctt}{o o m}{\citet{#3}}", r"\ctt[see][3]{zed} saw", "[1] saw"),
        ("", r"\refer{zed, amy} \textbf{bob} \ref{bob} $\vect{bob}$", r"[1, 2] bob ? $\vect{bob}$"),
        (r"\excludecomment{old}", r"\begin{old}Amy \cite{amy}\end{old}\cite{zed}", "[1]"),
        ("", r"\deleted[id=a]{Amy \cite{amy}}\replaced{new}{\cite{bob}} \cite{zed}", "new [1]"),
        ("", r"\citetext{\citealp{zed}; see also \citealp{amy}}", "([1]; see also [2])"),
        ("", r"Following \cite{zed}, \citet{amy} show", "Following [1], [2] show"),
        ("", r"So.\cite{zed} \citeauthor{amy}~\cite{amy} show", "So.[1] [2] show"),
        ("", r"\cite{Zed} and \cite{zed}", "[1] and [1]"),
        ("", "a % note\n\nb \\cite{zed}", "a\n\nb [1]"),
    ],
)
def test_a_citation_shows_as_its_number_and_nothing_else(preamble, written, expected):
    paper = read(written, preamble)
    assert paper.introduction == expected
    assert paper.works[0][1].title == "On zed"


@given(st.lists(st.lists(st.sampled_from(["zed", "amy", "bob"]), min_size=1, max_size=3), min_size=1, max_size=5))
def test_every_bracket_leads_back_to_the_works_that_it_cited(cited):
    paper = read(" and ".join(rf"\citep{{{','.join(keys)}}}" for keys in cited))
    titles = {number: work.title for number, work in paper.works}
    assert [{titles[n] for n in group} for group in paper.groups] == [{f"On {key}" for key in keys} for keys in cited]
    assert list(titles.values()) == [f"On {key}" for key in dict.fromkeys(key for keys in cited for key in keys)]


def test_the_abstract_names_no_work_and_a_missing_key_is_kept():
    front = r"\title{A\\ B\thanks{x}}\author{Al Bo\\Some Place \and Cy Do}\begin{abstract}\citet{bob} did\end{abstract}"
    paper = read(r"\cite{zed,lost}", front, refs_bib=BIB + "@article{broken, title={a")
    assert (paper.title, paper.authors, paper.abstract) == ("A B", ("Al Bo", "Cy Do"), "[3] did")
    assert [work.title for _, work in paper.works] == ["On zed", None, "On bob"]
    assert "lost" in paper.detail


def test_an_entry_without_a_key_is_nobodys_volume():
    assert read(r"\cite{zed}", refs_bib="@misc{, title={Other}}\n" + BIB).works[0][1].venue is None


@pytest.mark.parametrize(
    ("preamble", "expected"),
    [(r"\usepackage{mac}", "a"), (r"\usepackage{mac}\drafttrue", "a note b"), (r"\usepackage[draft]{mac}", "a note b")],
)
def test_a_packages_switch_hides_what_tex_would_hide(preamble, expected):
    style = r"\newif\ifdraft\draftfalse\DeclareOption{draft}{\drafttrue}\newcommand{\jd}[1]{\ifdraft #1\fi}"
    assert read(r"a \jd{note} \ifdraft b\fi", preamble, mac_sty=style).introduction == expected


@pytest.mark.parametrize(("style", "group"), [("IEEEtran", (1, 2, 3)), ("IEEEtranS", (1, 3)), ("plain", (1, 3))])
def test_a_range_without_a_printed_list_is_filled_or_noted(style, group):
    paper = read(r"\cite{zed}. \cite{amy}. \cite{bob}. \cite{zed}--\cite{bob}", rf"\bibliographystyle{{{style}}}")
    assert paper.groups[-1] == group
    assert (".bbl" in (paper.detail or "")) == (len(group) == 2)


@pytest.mark.parametrize(
    ("after", "title", "said"),
    [
        (r"\bibliography{../shared/other}", None, '"../shared/other" is not in'),
        (r"\bibliography{../shared/refs}", "On zed", "so refs.bib was read"),
        (r"\bibliography{refs,lost}", "On zed", '"lost" is not in'),
        ("", "On zed", "were read: refs.bib"),
    ],
)
def test_no_bib_file_is_missed_or_stands_in_silently(after, title, said):
    paper = read(r"\cite{zed}", after=after)
    assert paper.works[0][1].title == title
    assert said in paper.detail


def test_a_range_covers_the_printed_list():
    items = "".join(rf"\bibitem{{{key}}} A. Bee, ``Work {key},'' Nature 1, 2 (2001)." for key in "abcd")
    inline = rf"\begin{{thebibliography}}{{9}}{items}\end{{thebibliography}}"
    for written in (r"\cite{b}--\cite{d}", "[2-4]"):
        paper = read(written, after=inline)
        assert [dict(paper.works)[number].title for number in paper.groups[0]] == ["Work b", "Work c", "Work d"]


@pytest.mark.parametrize(
    "bbl",
    [
        r"\bibitem[{G{\"o}del(1931{\natexlab{a}})}]{k} Kurt G{\"o}del. "
        r"\newblock On {T}ruth. \newblock \emph{Mind}, 1931.",
        r"\bibitem{k}\bibfield{author}{\bibinfo{author}{\bibfnamefont{Kurt}~G{\"o}del}}, \bibinfo{title}{On Truth}, "
        r"\href@noop {}{\bibinfo{journal}{Mind}} (\bibinfo{year}{1931})\BibitemShut{NoStop}",
        r"\entry{k}{article}{}\name{author}{1}{}{{{hash=1}{family={Gödel},familyi={G\bibinitperiod},given={Kurt}}}}"
        r"\field{journaltitle}{Mind}\field{title}{On Truth}\field{year}{1931}\endentry",
        r"\entry{k}{article}{}\name{author}{1}{}{{{hash=1}{Gödel}{G.}{Kurt}{K.}{}{}{}{}}}"
        r"\field{journaltitle}{Mind}\field{title}{On Truth}\field{year}{1931}\endentry",
    ],
)
def test_every_form_of_bbl_gives_the_same_work(bbl):
    [(_, work)] = read(r"\cite{k}", main_bbl=bbl).works
    assert (work.title, work.authors, work.year, work.venue) == ("On Truth", ("Kurt Gödel",), 1931, "Mind")


def test_the_first_section_stands_in_and_says_so():
    paper = read_latex({"a.tex": rb"\begin{document}\section{Why}Text.\section{How}No.\end{document}"}, None, "a")
    assert (paper.section, paper.introduction) == ("Why", "Text.")
    assert "the first was taken" in paper.detail


def test_inputs_are_followed_and_do_not_loop():
    sub = r"\documentclass[main]{subfiles}\begin{document}c\end{document}"
    paper = read(r"\input a \include{b} \subfile{c}", a_tex=r"a \input{a}\input{main}", b_tex="b", c_tex=sub)
    assert paper.introduction == "a b c"
    assert "includes itself" in paper.detail


def test_an_input_that_a_macro_names_is_followed():
    macros = r"\def\name{a}\newcommand{\load}[1]{\input{#1}}"
    assert read(r"\input{\name} \load{b}", macros, a_tex=r"\cite{zed}", b_tex=r"in \name").introduction == "[1] in a"


def test_macros_and_inputs_that_multiply_are_refused():
    names = ["m" + letter for letter in "abcdefghij"]
    pairs = list(itertools.pairwise(names))
    with pytest.raises(IdeatraceError, match="limit"):
        read(r"\ma", "".join(f"\\def\\{a}{{" + f"\\{b} " * 9 + "}" for a, b in pairs) + r"\def\mj{" + "x" * 9999 + "}")
    with pytest.raises(IdeatraceError, match="limit"):
        read(r"\input{ma}", mj_tex="x", **{f"{a}_tex": rf"\input{{{b}}}" * 9 for a, b in pairs})


def test_an_archive_gives_only_its_own_plain_files():
    links = {}
    for name, kind in (("soft.tex", tarfile.SYMTYPE), ("hard.tex", tarfile.LNKTYPE)):
        links[name] = tarfile.TarInfo(name)
        links[name].type, links[name].linkname = kind, "../up.tex"
    packed = tarred({"./a/main.tex": "x", "../up.tex": "y", "/root.tex": "z", "a/._main.tex": "m"} | links)
    assert unpacked(packed) == unpacked(gzip.compress(packed)) == {"a/main.tex": b"x"}
    with pytest.raises(IdeatraceError, match="damaged"):
        unpacked(packed[:40])


def test_an_archive_past_the_limit_is_refused(monkeypatch):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("main.tex", "x" * 2000)
    for packed in (zipped.getvalue(), tarred({"main.tex": "x" * 2000}), gzip.compress(b"x" * 2000)):
        monkeypatch.setattr(archives, "MOST_TEXT", 2000)
        assert unpacked(packed) == {"main.tex": b"x" * 2000}
        monkeypatch.setattr(archives, "MOST_TEXT", 1999)
        with pytest.raises(IdeatraceError, match="limit"):
            unpacked(packed)


def test_a_heading_that_begins_with_introduction_goes_before_one_that_only_holds_the_word():
    source = rb"\begin{document}\section{An introduction to mosses} First. \section{Introduction} Second.\end{document}"
    assert read_latex({"main.tex": source}, "main.tex", "paper").introduction == "Second."
