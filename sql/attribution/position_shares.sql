-- One row per generator, scorer, set size, component and position in the prompt: the mean share of the paper there.
--   Papers stand in their strategy's order, so this mixes the effect of position with that of the paper.
-- key: generator, scorer, proxy, papers, component, position
-- scorer: The model whose predictions were compared; null where there is none.
-- papers: The papers in a set.
-- ideas: The ideas in the mean.
-- left_out: The ideas chosen for attribution that have no shares for this component.
-- leads: The ideas in which the paper at this position leads.
-- share: The mean share; null without ideas.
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
        study, idea_id, generator, scorer, proxy, papers, component,
        unnest(range(1, papers + 1))::integer as position
    from idea_leaders
    join idea_components using (study, idea_id)
)

select
    study, generator, scorer, proxy, papers, component, position,
    count(share) as ideas,
    count(*) - count(share) as left_out,
    count(leader) as leads,
    avg(share order by share) as share
from expected
left join shares using (study, idea_id, scorer, component, position)
left join leaders using (study, idea_id, scorer, component, position)
group by study, generator, scorer, proxy, papers, component, position
order by all
