-- One row per generator, scorer, set size, component and rank: the mean share, each idea's shares being sorted first.
-- key: generator, scorer, proxy, papers, component, rank
-- scorer: The model whose predictions were compared; null where there is none.
-- papers: The papers in a set.
-- rank: 1 for the largest share.
-- ideas: The ideas in the mean.
-- left_out: The ideas chosen for attribution that have no shares for this component.
-- share: The mean share; null without ideas.
with ranked as (
    select
        study, idea_id, scorer, component, share,
        row_number() over (partition by study, idea_id, scorer, component order by share desc, position) as rank
    from attributions
),

expected as (
    select study, idea_id, generator, scorer, proxy, papers, component, unnest(range(1, papers + 1)) as rank
    from idea_leaders
    join idea_components using (study, idea_id)
)

select
    study, generator, scorer, proxy, papers, component, rank,
    count(share) as ideas,
    count(*) - count(share) as left_out,
    avg(share order by share) as share
from expected
left join ranked using (study, idea_id, scorer, component, rank)
group by study, generator, scorer, proxy, papers, component, rank
order by all
