"""`ideatrace train`."""

from ...stages.training.study_models import require_trainable
from ...warehouse.home import Home
from ..executing import execute_training
from ..progress import watching
from ..running import RunLog, opened, settle_upgrade
from ..study_files import locate, open_to_run
from ..terminal import show, tell


def train(home: Home, wanted: str) -> None:
    path = locate(home, wanted)
    study = open_to_run(home, path)
    training = require_trainable(study)
    settle_upgrade(home, study, path)
    try:
        with watching() as watch, opened(home, study, path.resolve(), tell, watch) as run:
            execute_training(run, path.resolve(), RunLog())
            warnings = run.working.rows("training_warnings").whole().sort("objective", "step", "measure")
    except KeyboardInterrupt:
        tell("Stopped. The checkpoints and the finished calls are kept: run the same command to go on.")
        raise SystemExit(130) from None
    for objective, step, message in warnings.select("objective", "step", "message").iter_rows():
        show(f"Warning: {objective}, step {step:,}: {message}")
    for name, folder in training.folders.items():
        show(f"{name}: hf/{folder}")
    show(f"Warehouse: {home.warehouse}\nReport: {home.report(study.name)}")
