-- One row per generator, strategy and measure, and one pooled over generators:
--   the mean diversity of whole ideas, or the mean score, with its 95% interval over topics.
-- key: generator, strategy, measure, measured_by
-- tier: result
-- generator: The model that wrote the ideas; null for all of them pooled.
-- kind: `diversity` or `score`.
-- measure: A measure of `strategy_diversity`, or a metric.
-- measured_by: The embedder or the judge; null if no idea was embedded.
-- value: The mean; null without ideas to measure.
-- low: The interval's lower end; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
-- topics: The topics in the mean.
-- ideas: The ideas in it.
select
    study, generator, strategy, 'diversity' as kind, measure, embedder as measured_by,
    value, low, high, reason, topics, ideas
from strategy_diversity
where "view" = 'full'
union all
select study, generator, strategy, 'score', metric, judge, score, low, high, reason, topics, scored
from strategy_scores
