-- One row per cell, judge and metric: the mean score. Top-ups stay out.
--   `none` has no rows for a metric that is judged against an idea's papers.
-- key: generator, topic, strategy, judge, metric
-- format: The judge's `format` in `judge_scores`.
-- scored: The ideas in the mean.
-- unscored: The ideas put to the judge that got no score.
-- not_judged: The cell's other ideas: unusable, or outside the judged sample.
-- score: The mean score; null if no idea was scored.
with headline as (
    select study, idea_id, generator, topic, strategy
    from ideas
    where not top_up
),

cells as (
    select study, generator, topic, strategy, count(*) as asked
    from headline
    group by all
),

scales as (
    -- `probabilities` sorts last, and carries a warning that must not be lost.
    select study, judge, metric, max(format) as format
    from judge_scores
    group by all
),

means as (
    select
        study, generator, topic, strategy, judge, metric,
        count(*) as judged,
        count(score) as scored,
        avg(score order by score) as score
    from judge_scores
    join headline using (study, idea_id)
    group by all
)

select
    study, generator, topic, strategy, judge, metric, format,
    coalesce(scored, 0) as scored,
    coalesce(judged - scored, 0) as unscored,
    asked - coalesce(judged, 0) as not_judged,
    score
from cells
join scales using (study)
left join metrics using (study, metric)
left join means using (study, generator, topic, strategy, judge, metric)
where strategy <> 'none' or against is distinct from 'papers'
order by all
