-- One row per generator, scorer, design, set size and position: the mean share there when the order is shuffled.
-- key: generator, scorer, proxy, design, papers, position
-- design: As in `shuffled_attributions`.
-- papers: The papers in a set.
-- components: The components in the mean, each counted once for every order.
-- left_out: Those that have no shares.
-- share: The mean share; null without components.
-- low: The lower end of the 95% interval of `share` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
with sets as (
    select study, set_id, topic, count(*)::integer as papers
    from literature_sets
    group by all
),

by_topic as (
    select
        study, generator, scorer, proxy, design, papers, position, topic,
        count(share) as n,
        count(*) - count(share) as left_out,
        sum(share order by share) as total
    from shuffled_attributions
    join sets using (study, set_id)
    group by all
)

select
    study, generator, scorer, proxy, design, papers, position,
    sum(n)::bigint as components,
    sum(left_out)::bigint as left_out,
    ratio(total, n) as share,
    unnest(mean_interval(total, n, 0, 1))
from by_topic
group by study, generator, scorer, proxy, design, papers, position
order by all
