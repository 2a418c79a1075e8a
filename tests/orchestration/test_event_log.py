import queue

import dagster as dg

from ideatrace.orchestration.instance import open_instance


def test_the_ui_hears_of_an_event_while_the_command_line_still_holds_the_log(lab):
    heard = queue.Queue()
    with open_instance(lab.home) as command_line, dg.DagsterInstance.from_config(str(lab.home.dagster)) as ui:
        run = command_line.add_run(dg.DagsterRun("study"))
        command_line.report_engine_event("First.", run)
        ui.watch_event_logs(run.run_id, None, lambda event, cursor: heard.put(event.message))
        command_line.report_engine_event("Second.", run)
        assert [heard.get(timeout=60) for _ in range(2)] == ["First.", "Second."]
