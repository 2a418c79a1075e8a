-- One row per strategy and measure, with generators pooled:
--   its effect on the diversity of whole ideas or on a score, with its 95% interval over topics.
-- key: strategy, measure, measured_by
-- tier: result
-- baseline_strategy: What the effect is measured from.
-- kind: `diversity` or `score`.
-- measure: A measure of `diversity_effects`, or a metric.
-- measured_by: The embedder or the judge; null if no idea was embedded.
-- effect: The strategy's mean minus the baseline's; null without paired cells.
-- low: The interval's lower end; null for the `reason` given.
-- high: Its upper end; null likewise.
-- q: The p value, corrected for the number of comparisons; null likewise.
-- reason: Why there is no interval; null where there is one.
-- topics: The topics in which both were measured.
select
    study, strategy, 'none' as baseline_strategy, 'diversity' as kind, measure, embedder as measured_by,
    effect, low, high, q, reason, topics
from diversity_effects
where generator is null and "view" = 'full'
union all
select study, strategy, baseline_strategy, 'score', metric, judge, effect, low, high, q, reason, topics
from score_effects
where generator is null
