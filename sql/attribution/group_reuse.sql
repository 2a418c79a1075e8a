-- One row per attributed group, scorer and component: how often two of its ideas have the same leading paper.
-- key: generator, set_id, scorer, proxy, component
-- scorer: The model whose predictions were compared; null where there is none.
-- papers: The papers in the set.
-- ideas: The group's ideas with a leading paper, top-ups included.
-- left_out: Those chosen for attribution that have none.
-- leaders: The distinct leading papers; null without ideas.
-- pairs: The pairs of those ideas.
-- same_leader: The pairs with the same leading paper.
-- reuse: `same_leader` over `pairs`; null below two ideas.
with expected as (
    select study, idea_id, generator, topic, strategy, set_id, scorer, proxy, papers, component
    from idea_leaders
    join idea_components using (study, idea_id)
),

by_leader as (
    select
        study, generator, topic, strategy, set_id, scorer, expected.proxy, component, papers, paper_id,
        count(*) as chosen,
        count(paper_id) as led
    from expected
    left join leading_papers using (study, idea_id, scorer, component)
    group by all
),

by_group as (
    select
        study, generator, topic, strategy, set_id, scorer, proxy, component, papers,
        sum(led)::bigint as ideas,
        sum(chosen - led)::bigint as left_out,
        nullif(count(paper_id), 0) as leaders,
        (sum(led) * (sum(led) - 1) // 2)::bigint as pairs,
        sum(led * (led - 1) // 2)::bigint as same_leader
    from by_leader
    group by all
)

select *, same_leader / nullif(pairs, 0) as reuse
from by_group
order by all
