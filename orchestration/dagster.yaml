# Settings of the Dagster instance. A new home starts with a copy of them.
telemetry:
  enabled: false
nux:
  enabled: false
# Dagster would otherwise take over the terminal that shows the progress bars.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
# Runs take turns through OS locks. A queue would count killed runs against its limit for ever.
run_coordinator:
  module: dagster.core.run_coordinator
  class: DefaultRunCoordinator
python_logs:
  python_log_level: INFO
retention:
  sensor:
    purge_after_days: 1
