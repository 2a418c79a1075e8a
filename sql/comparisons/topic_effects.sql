-- One row per topic, strategy and quantity: the strategy minus its baseline in that topic, pooled over generators.
--   Families weigh equally. The mean over topics is the pooled effect in `diversity_effects` or `score_effects`.
-- key: topic, strategy, measure, embedder, view, judge, metric
-- may be empty: diversity_contrasts, score_contrasts
-- measure: A measure of `diversity_contrasts`, or `score`.
-- embedder: The model that made the embeddings; null unless diversity was measured.
-- view: The text that was embedded; null for a score.
-- judge: The model that judged; null for diversity.
-- metric: What it judged; null for diversity.
-- format: The judge's `format` in `judge_scores`; null for diversity.
-- baseline_strategy: The strategy that is subtracted.
-- cells: The cells that were paired with their baseline.
-- cells_left_out: Those that were not, because either side has no value.
-- difference: The mean difference; null without cells.
with contrasts as (
    select study, generator, topic, strategy, measure, embedder, view, 'none' as baseline_strategy, difference
    from diversity_contrasts
    union all by name
    select study, generator, topic, strategy, 'score' as measure, judge, metric, format, baseline_strategy, difference
    from score_contrasts
),

by_family as (
    select
        study, topic, strategy, measure, embedder, view, judge, metric, format, baseline_strategy,
        coalesce(family, generator) as family,
        count(difference) as cells,
        count(*) - count(difference) as cells_left_out,
        avg(difference order by difference) as difference
    from contrasts
    left join generator_families using (study, generator)
    group by all
)

select
    study, topic, strategy, measure, embedder, view, judge, metric, format, baseline_strategy,
    sum(cells)::bigint as cells,
    sum(cells_left_out)::bigint as cells_left_out,
    avg(difference order by difference) as difference
from by_family
group by all
order by all
