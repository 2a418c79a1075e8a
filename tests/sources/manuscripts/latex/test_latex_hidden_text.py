"""The introduction holds what the compiled paper shows, and nothing that it hides."""

import itertools
import random

import pytest

from ideatrace.sources.manuscripts.latex.paper import read_latex
from ideatrace.studies.errors import IdeatraceError

ITEMS = r"\bibitem{a} A. Byron. Notes on a counting engine. Memoirs, 1843. \bibitem{b} A. Turing. On numbers. 1936."


def read(text, preamble="", heading=r"\section{Introduction}", later="", style="article", **others):
    main = rf"""\documentclass{{{style}}}
{preamble}
\begin{{document}}
\title{{A test}}\maketitle
{heading}
{text}
\section{{Method}}
LATER {later}
\begin{{thebibliography}}{{9}}{ITEMS}\end{{thebibliography}}
\end{{document}}"""
    files = {"main.tex": main} | {name.replace("_", "."): text for name, text in others.items()}
    return read_latex({name: text.encode() for name, text in files.items()}, "main.tex", "paper")


@pytest.mark.parametrize(
    ("preamble", "written"),
    [
        (r"\def\draft{0}", r"\ifnum\draft=1 NO\else yes\fi"),
        (r"\newcommand{\draft}{2}", r"\ifnum \draft > 1 yes\else NO\fi"),
        (r"\newcounter{v}\setcounter{v}{2}\stepcounter{v}", r"\ifnum\value{v}<3 NO\else\ifodd\value{v}yes\fi\fi"),
        (r"\newcount\v \v=-1", r"\ifnum\numexpr\v+2\relax=1 yes\fi"),
        (r"\def\v{1}", r"\ifcase\v NO\or yes\or NO\else NO\fi"),
        (r"\def\v{5}", r"\ifcase\v\relax NO\or NO\else yes\fi"),
        ("", r"\ifdim 1in>2cm yes\else NO\fi"),
        (r"\newcommand{\blind}{0}", r"\if1\blind NO\fi\if0\blind yes\fi"),
        ("", "\\if0\nNO \\fi yes"),
        ("", r"\ifdefined\draft NO\else yes\fi"),
        (r"\def\final{}", r"\ifdefined\final yes\else NO\fi \unless\ifdefined\final NO\fi"),
        ("", r"\ifx\draft\undefined yes\else NO\fi \ifcsname draft\endcsname NO\fi"),
        ("", r"\expandafter\ifx\csname draft\endcsname\relax yes\else NO\fi"),
        (r"\def\mode{long}\def\long@{long}\def\short{short}", r"\ifx\mode\short NO\else yes\fi"),
        (r"\let\ifdraft\iffalse", r"\ifdraft NO\ifdraft NO\else NO\fi\else yes\fi"),
        (r"\newtoggle{long}\togglefalse{long}", r"\iftoggle{long}{NO}{yes}"),
        (r"\newtoggle{a}\settoggle{a}{true}\newbool{b}", r"\iftoggle{a}{\notbool{b}{yes}{NO}}{NO}"),
        (r"\newtoggle{a}\newbool{b}\booltrue{b}", r"\ifboolexpr{not togl{a} and bool{b}}{yes}{NO}"),
        (r"\newboolean{b}\setboolean{b}{true}", r"\ifthenelse{\boolean{b} \AND \not \( 1>2 \)}{yes}{NO}"),
        (r"\def\v{final}", r"\ifthenelse{\equal{\v}{draft}}{NO}{yes}\ifdefstring{\v}{final}{}{NO}"),
        ("", r"\ifthenelse{\isundefined{\x} \OR \boolean{unknown}}{yes}{NO}\ifdef{\x}{NO}{}"),
        (r"\def\v{1}", r"\ifnumgreater{\v}{1}{NO}{\IfStrEq{\v}{1}{yes}{NO}}"),
        (r"\newif\ifd\newcommand{\note}[1]{\ifd #1\fi}\dtrue", r"\note{yes}\dfalse\note{NO}"),
        (r"\def\d{0}\ifnum\d=0 \newcommand{\note}[1]{}\else\newcommand{\note}[1]{#1}\fi", r"\note{NO}yes"),
        (r"\newtoggle{d}\newcommand{\either}{\iftoggle{d}}\def\on{\toggletrue{d}}", r"\on\either{yes}{NO}"),
        (r"\newcommand{\w}[1]{\if\relax\detokenize{#1}\relax yes\else NO\fi}", r"\w{}"),
        (r"\newcommand{\w}[1]{\iftrue#1\fi}", r"\w{\w{yes}}"),
        (r"\newif\ifd\newcommand{\hide}[1]{}", r"\hide{\dtrue}\ifd NO\else yes\fi"),
        (r"\makeatletter\let\note\@gobble\newif\if@d\def\jd#1{\if@d\@note{#1}\fi}\makeatother", r"\note{NO}\jd{NO}yes"),
        (r"\newif\ifd\NewEnviron{aside}{\ifd\BODY\fi}", r"\begin{aside}NO\end{aside}yes"),
        (r"\newenvironment{aside}{\comment}{\endcomment}", r"\begin{aside}NO\end{aside}yes"),
        (r"\def\km{\ifmmode NO\else yes\fi}", r"\km"),
        ("", r"\sout{NO}\xout{NO}\st{NO}\cancel{NO} \looseness=-1 yes"),
        ("", r"\todo[inline]{NO}\marginpar{NO}\vskip 2pt plus 1fil\penalty-100 \added[id=a]{yes}"),
        (r"\let\old\todo\renewcommand{\todo}[1]{\old[inline]{#1}}", r"\todo{NO}yes"),
        (r"\newcommand{\del}[1]{\textcolor{red}{\sout{#1}}}", r"\del{NO}yes"),
        (r"\newcommand\rout{\bgroup\markoverwith{\textcolor{red}{\rule[0.5ex]{2pt}{0.4pt}}}\ULon}", r"\rout{NO}yes"),
        (r"\renewcommand{\sout}[1]{#1}", r"\sout{yes}"),
        (r"\providecommand{\DIFdel}[1]{{\scriptsize #1}}", r"\DIFdelbegin\DIFdel{NO}\DIFdelend\DIFadd{yes}"),
        (r"\usepackage{trackchanges}", r"\remove[a]{NO}\change[a]{NO}{yes}\note[a]{NO}"),
        (r"\usepackage[final]{changes}", r"\replaced[id=a]{yes}{NO}\comment{NO}"),
    ],
)
def test_only_what_tex_would_print_is_kept(preamble, written):
    paper = read(written.replace("NO", r"NO \cite{b} ") + r" \cite{a}", preamble)
    assert (paper.introduction, paper.detail) == ("yes [1]", None)
    assert [work.year for _, work in paper.works] == [1843]


def test_astronomers_write_the_old_text_first():
    assert read(r"\replaced{NO}{yes}", style="aastex631").introduction == "yes"


def test_inputs_and_packages_are_read_in_order_and_only_where_they_are_reached():
    style = r"\def\v{0}\DeclareOption{long}{\def\v{1}}\ProcessOptions\relax"
    text = r"\ifnum\v=1 a\fi{} \ifd b\fi{} \iftoggle{t}{\input{lost}}{\input{part}} \ifd NO\fi"
    preamble = r"\usepackage[long]{mine}\input{settings}"
    paper = read(text, preamble, mine_sty=style, settings_tex=r"\newif\ifd\dtrue\newtoggle{t}", part_tex=r"c\dfalse")
    assert (paper.introduction, paper.detail) == ("a b c", None)


def test_a_copy_of_etoolbox_in_the_folder_changes_nothing():
    style = r"\newrobustcmd*{\newtoggle}[1]{\cslet{etb@tgl@#1}\@secondoftwo}\newcommand*{\iftoggle}[1]{\etb@if{#1}}"
    paper = read(r"\iftoggle{t}{NO}{yes}", r"\usepackage{etoolbox}\newtoggle{t}", etoolbox_sty=style)
    assert (paper.introduction, paper.detail) == ("yes", None)


def test_a_macro_means_what_it_meant_where_it_was_used():
    macros = r"\newcommand{\old}[1]{}\newcommand{\new}[1]{#1}"
    later = r"\renewcommand{\old}[1]{#1}\renewcommand{\new}[1]{}"
    assert read(r"\old{NO}\new{yes}", macros, later=later).introduction == "yes"


def test_a_hidden_section_is_not_the_introduction():
    heading = r"\ifnum0>1 \section{Introduction} NO \fi\section{Introduction}"
    assert read("yes", heading=heading).introduction == "yes"


@pytest.mark.parametrize(
    ("preamble", "written", "named"),
    [
        ("", r"\ifanonymous a\else b\fi", r"\ifanonymous"),
        ("", r"\ifnum\value{page}>1 a\else b\fi", r"\ifnum\value{page}>1"),
        ("", r"\ifdim\textwidth>3in a\else b\fi", r"\ifdim\textwidth>3in"),
        ("", r"\ifdefined\pdfoutput a\else b\fi", r"\ifdefined\pdfoutput"),
        ("", r"\iftoggle{lost}{a}{b}", r"\iftoggle{lost}"),
        ("", r"\ifthenelse{\lengthtest{\parindent>0pt}}{a}{\iffalse NO\fi b}", r"\ifthenelse{\lengthtest"),
        (r"\newif\ifd\ifpdf\dtrue\fi", r"\ifd a\else b\fi", r"\ifd"),
        (r"\ifpdf\newcommand{\note}[1]{}\else\newcommand{\note}[1]{#1}\fi", r"a \note{b}", r"\ifpdf"),
    ],
)
def test_a_condition_that_cannot_be_decided_loses_no_branch_and_is_named(preamble, written, named):
    paper = read(written, preamble)
    assert paper.introduction == "a b"
    assert paper.detail.startswith(f"Could not decide 1 condition: {named}")


def test_a_condition_that_touches_no_text_is_not_named():
    assert read(r"$a \iff b$", r"\ifpdf\usepackage{graphicx}\fi").detail is None


@pytest.mark.parametrize("seed", range(20))
def test_nested_conditions_keep_the_words_of_the_branches_that_are_taken(seed):
    draw, numbers = random.Random(seed), itertools.count()
    forms = {
        True: [r"\ifnum\one>0 %s\else %s\fi ", r"\ifdefined\one %s\else %s\fi ", r"\nottoggle{off}{%s}{%s}"],
        False: [r"\ifoff %s\else %s\fi ", r"\ifthenelse{\one=2}{%s}{%s}", r"\sout{%s} %s", r"\ifcase\one %s\or %s\fi "],
    }

    def part(depth):
        word = f"w{next(numbers)}"
        if not depth:
            return f"{word} ", [word]
        taken, (first, first_words), (second, second_words) = draw.random() < 0.5, part(depth - 1), part(depth - 1)
        return draw.choice(forms[taken]) % (first, second) + f"{word} ", [
            *(first_words if taken else second_words),
            word,
        ]

    source, words = part(5)
    assert read(source, r"\def\one{1}\newif\ifoff\newtoggle{off}").introduction.split() == words


def test_macros_with_conditions_cannot_loop_or_multiply():
    assert read(r"\a", r"\def\a{\iftrue x\a\fi}").introduction == "x"
    names = ["m" + letter for letter in "abcdefghijklmnopqrstuvwxyz"]
    doubling = "".join(rf"\def\{a}#1{{\{b}{{#1#1}}}}" for a, b in itertools.pairwise(names)) + r"\def\mz#1{\iftrue\fi}"
    with pytest.raises(IdeatraceError, match="limit"):
        read(r"\ma{" + "x" * 1000 + "}", doubling)


TERMS = (
    r"\newacronym{msl}{MSL}{mean sea level}\newacronym[longplural={bodies of water}]{bw}{BW}{body of water}"
    r"\newglossaryentry{ebb}{name={ebb tide}, description={water, going out}}\DeclareSIUnit\parsec{pc}"
    r"\acrodef{tg}[TG]{tide gauge}\DeclareAcronym{ib}{short = IB, long = inverted barometer}"
)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        (r"\Gls{msl} rose by \SI{3}{\metre}, and \gls{msl} fell", "Mean sea level (MSL) rose by 3 m, and MSL fell"),
        (
            r"\glspl{bw}, \acrlong{msl}, \acrshort{msl}, \gls{msl}",
            "bodies of water (BWs), mean sea level, MSL, mean sea level (MSL)",
        ),
        (
            r"\Glspl{ebb}, \GLS{ebb}, \glsdesc{ebb}\glsadd{msl}, \glsdisp{ebb}{it}",
            "Ebb tides, EBB TIDE, water, going out, it",
        ),
        (
            r"\Ac{tg}, \acp{tg}, \acl{ib}, \iac{ib}",
            "Tide gauge (TG), TGs, inverted barometer, an inverted barometer (IB)",
        ),
        (r"\sout{\gls{msl}}\gls{msl}", "mean sea level (MSL)"),
        (r"\qty[mode=text]{1.5e-3}{\kilo\metre\per\second\squared}", "1.5 × 10⁻³ km/s²"),
        (r"\SIrange{1}{5}{\percent} of \qtylist{1;2;3}{\GHz}", "1 % to 5 % of 1 GHz, 2 GHz and 3 GHz"),
        (r"\num{12+-1}, \ang{12;30;}, \SI{20}{\degreeCelsius}, \si{m.s^{-1}}", "12±1, 12°30′, 20 °C, m s⁻¹"),
        (r"\SI{3}{\square\metre}, \SI{2}{\kilo\parsec}, \SI{4}{\newton\metre}", "3 m², 2 kpc, 4 N m"),
        (r"\unit[3]{km}, \nicefrac{1}{2}, $\SI{3}{m}$", r"3 km, 1/2, $\SI{3}{m}$"),
        (r"\textmd{a} \makebox[2cm][l]{b} \resizebox{2cm}{!}{c} \smallskip 3 in all", "a b c 3 in all"),
    ],
)
def test_terms_and_units_are_printed(written, printed):
    paper = read(written, TERMS)
    assert (paper.introduction, paper.detail) == (printed, None)


def test_a_term_may_be_defined_in_a_file_or_later_and_one_that_is_not_is_named():
    later = r"\begin{acronym}\acro{TG}{tide gauge}\end{acronym}"
    paper = read(r"\gls{msl} \acl{TG} \gls{lost}", r"\loadglsentries{terms}", later=later, terms_tex=TERMS)
    assert paper.introduction == "mean sea level (MSL) tide gauge lost"
    assert paper.detail.endswith("stand as their keys: lost.")


@pytest.mark.parametrize(
    "heading",
    [
        r"\firstsection{Introduction}",
        r"\firstsection{Introduction}\maketitle",
        r"\IEEEraisesectionheading{\section{Introduction}\label{a}}",
        r"\introduction",
        r"\addsec{Introduction}",
    ],
)
def test_a_classs_own_heading_begins_the_introduction(heading):
    paper = read(r"They are regular \cite{a}.", heading=heading)
    assert (paper.section, paper.introduction, paper.detail) == ("Introduction", "They are regular [1].", None)


def test_a_conference_style_keeps_its_title_and_authors():
    style = r"\newcommand{\icmltitle}[1]{\gdef\@running{#1}#1}\newcommand{\icmlauthor}[2]{\ifdefined\isaccepted #1\fi}"
    paper = read("a", r"\usepackage{icml}\icmltitle{Tides}\icmlauthor{Ada Byron}{x}", icml_sty=style)
    assert (paper.title, paper.authors) == ("Tides", ("Ada Byron",))


def test_a_title_may_use_a_macro_that_is_defined_after_it():
    assert read("a", r"\newif\ifd\title{On \sys}\newcommand{\sys}{\ifd NO\else Tides\fi}").title == "On Tides"
