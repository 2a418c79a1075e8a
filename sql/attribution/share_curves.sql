-- One row per set size, curve and place: the mean share there, with generators and components pooled.
--   Proxy-scored ideas are pooled apart.
-- key: proxy, papers, curve, place
-- may be empty: shuffled_attributions
-- papers: The papers in a set.
-- curve: `rank` for sorted shares, `position` for the strategy's order, or a design of `shuffled_positions`.
-- place: The rank or the position, from 1.
-- components: The components of ideas in the mean.
-- left_out: Those that have no shares.
-- share: The mean share; null without components.
-- low: The lower end of the 95% interval of `share` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
with sets as (
    select study, set_id, topic, count(*) as papers
    from literature_sets
    group by all
),

expected as (
    select study, idea_id, set_id, scorer, proxy, component, unnest(range(1, papers + 1)) as position
    from idea_leaders
    join idea_components using (study, idea_id)
),

ranked as (
    select
        study, set_id, expected.proxy, position, share,
        row_number() over (partition by study, idea_id, scorer, component order by share desc, position) as rank
    from expected
    left join attributions using (study, idea_id, scorer, component, position)
),

shares as (
    select study, set_id, proxy, 'rank' as curve, rank as place, share
    from ranked
    union all
    select study, set_id, proxy, 'position', position, share
    from ranked
    union all
    select study, set_id, proxy, design, position, share
    from shuffled_attributions
),

by_topic as (
    select
        study, proxy, papers, curve, place, topic,
        count(share) as n,
        count(*) - count(share) as left_out,
        sum(share order by share) as total
    from shares
    join sets using (study, set_id)
    group by all
)

select
    study, proxy, papers, curve, place,
    sum(n)::bigint as components,
    sum(left_out)::bigint as left_out,
    ratio(total, n) as share,
    unnest(mean_interval(total, n, 0, 1))
from by_topic
group by study, proxy, papers, curve, place
order by all
