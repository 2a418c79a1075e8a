-- One row per topic and ordered pair of strategies with sets for it, and pooled over topics: how many papers their
--   sets share. A strategy is also paired with itself.
-- key: topic, strategy, other_strategy
-- topic: The topic; null for all of them pooled.
-- other_strategy: The strategy that it is compared with.
-- set_pairs: The pairs of different sets for one topic, one from each strategy.
-- shared_papers: The mean number of papers that such a pair has in common; null without a pair.
-- shown_by_both: The distinct papers that both strategies show for a topic, summed over topics.
-- shown_by_either: Those that at least one of them shows.
-- jaccard: `shown_by_both` over `shown_by_either`.
with shown as (
    select study, topic, strategy, paper_id, count(*) as sets
    from literature_sets
    group by all
),

sizes as (
    select study, topic, strategy, count(distinct set_id) as sets, count(distinct paper_id) as papers
    from literature_sets
    group by all
),

-- Counting by paper gives the sum over all pairs of sets without listing them.
common as (
    select
        study, topic, one.strategy, other.strategy as other_strategy,
        sum(if(one.strategy = other.strategy, one.sets * (one.sets - 1) // 2, one.sets * other.sets)) as shared,
        count(*) as in_both
    from shown as one
    join shown as other using (study, topic, paper_id)
    group by all
),

compared as (
    select
        study, topic, one.strategy, other.strategy as other_strategy,
        if(one.strategy = other.strategy, one.sets * (one.sets - 1) // 2, one.sets * other.sets) as pairs,
        one.papers + other.papers as in_each
    from sizes as one
    join sizes as other using (study, topic)
)

select
    study, topic, strategy, other_strategy,
    sum(pairs)::bigint as set_pairs,
    coalesce(sum(shared), 0) / nullif(set_pairs, 0) as shared_papers,
    coalesce(sum(in_both), 0)::bigint as shown_by_both,
    sum(in_each)::bigint - shown_by_both as shown_by_either,
    shown_by_both / shown_by_either as jaccard
from compared
left join common using (study, topic, strategy, other_strategy)
group by grouping sets ((study, topic, strategy, other_strategy), (study, strategy, other_strategy))
order by all
