from ideatrace.orchestration.commands.ideate_draft import showing_draft


def test_a_terminal_shows_the_first_reply_as_text_while_it_grows(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with showing_draft() as growing:
        growing("a", "Gap: [bold]one")
        growing("b", "Gap: another")
        growing("a", "Gap: [bold]one \x1b[31m two")
    shown = capsys.readouterr()
    assert "Gap: [bold]one \\x1b[31m two" in shown.err and "another" not in shown.err and not shown.out


def test_a_pipe_gets_no_draft(monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    with showing_draft() as growing:
        assert growing is None
