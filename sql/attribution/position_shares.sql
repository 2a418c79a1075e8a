-- One row per generator, scorer, set size, component and position in the prompt: the mean share of the paper there.
--   Papers stand in their strategy's order, so this mixes the effect of position with that of the paper.
-- key: generator, scorer, proxy, papers, component, position
-- scorer: The model whose predictions were compared; null where there is none.
-- papers: The papers in a set.
-- ideas: The ideas in the mean.
-- left_out: The ideas chosen for attribution that have no shares for this component.
-- leads: The ideas in which the paper at this position leads.
-- share: The mean share; null without ideas.
-- low: The lower end of the 95% interval of `share` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
with shares as (
    select study, idea_id, scorer, component, position, share
    from attributions
),

leaders as (
    select study, idea_id, scorer, component, position, paper_id as leader
    from leading_papers
),

expected as (
    select
        study, idea_id, topic, generator, scorer, proxy, papers, component,
        unnest(range(1, papers + 1))::integer as position
    from idea_leaders
    join idea_components using (study, idea_id)
),

by_topic as (
    select
        study, generator, scorer, proxy, papers, component, position, topic,
        count(share) as n,
        count(*) - count(share) as left_out,
        count(leader) as leads,
        sum(share order by share) as total
    from expected
    left join shares using (study, idea_id, scorer, component, position)
    left join leaders using (study, idea_id, scorer, component, position)
    group by all
)

select
    study, generator, scorer, proxy, papers, component, position,
    sum(n)::bigint as ideas,
    sum(left_out)::bigint as left_out,
    sum(leads)::bigint as leads,
    ratio(total, n) as share,
    unnest(mean_interval(total, n, 0, 1))
from by_topic
group by study, generator, scorer, proxy, papers, component, position
order by all
