-- One row per cell, judge and metric: its mean score beside that of the baseline strategy for the same generator and
--   topic. A study without the baseline has no rows for the metric.
-- key: generator, topic, strategy, judge, metric
-- format: The judge's `format` in `judge_scores`.
-- baseline_strategy: The metric's baseline in `metrics`.
-- ideas: The ideas scored in the cell.
-- baseline_ideas: The ideas scored under the baseline.
-- value: The cell's mean score; null if no idea was scored.
-- baseline: The baseline's mean score; null if no idea was scored.
-- difference: `value` minus `baseline`; null if either is.
with controls as (
    select
        study, generator, topic, judge, metric,
        baseline_strategy,
        scored as baseline_ideas,
        score as baseline
    from cell_scores
    join metrics using (study, metric)
    where strategy = baseline_strategy
)

select
    study, generator, topic, strategy, judge, metric, format, baseline_strategy,
    scored as ideas,
    baseline_ideas,
    score as value,
    baseline,
    score - baseline as difference
from cell_scores
join controls using (study, generator, topic, judge, metric)
where strategy <> baseline_strategy
order by all
