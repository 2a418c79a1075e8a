-- One row per generator, strategy, judge and metric, and one pooled over generators: the mean score.
--   Generators weigh equally within a family, families within a topic, and topics in the mean.
-- key: generator, strategy, judge, metric
-- generator: The model that wrote the ideas; null for all of them pooled.
-- format: The judge's `format` in `judge_scores`.
-- topics: The topics in the mean.
-- cells: The cells in the mean.
-- cells_left_out: The cells in which no idea was scored.
-- scored: The ideas behind the mean.
-- unscored: The ideas put to the judge that got no score.
-- score: The mean; null without cells.
-- low: The lower end of the 95% interval of `score` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
with by_family as (
    select
        study, generator, topic, strategy, judge, metric, format,
        count(score) as cells,
        count(*) - count(score) as cells_left_out,
        sum(scored) as scored,
        sum(unscored) as unscored,
        avg(score order by score) as score
    from cell_scores
    left join generator_families using (study, generator)
    group by study, topic, strategy, judge, metric, format, coalesce(family, generator), rollup (generator)
),

by_topic as (
    select
        study, generator, topic, strategy, judge, metric, format,
        sum(cells) as cells,
        sum(cells_left_out) as cells_left_out,
        sum(scored) as scored,
        sum(unscored) as unscored,
        avg(score order by score) as score
    from by_family
    group by all
)

select
    study, generator, strategy, judge, metric, format,
    count(score) as topics,
    sum(cells)::bigint as cells,
    sum(cells_left_out)::bigint as cells_left_out,
    sum(scored)::bigint as scored,
    sum(unscored)::bigint as unscored,
    avg(score order by score) as score,
    unnest(mean_interval(score, (score is not null)::int, any_value(metrics.low), any_value(metrics.high)))
from by_topic
left join metrics using (study, metric)
group by study, generator, strategy, judge, metric, format
order by all
