-- One row per idea chosen for attribution, scored or not: how many papers lead its four components.
-- key: idea_id, scorer
-- scorer: The model whose predictions were compared; null where there is none.
-- status: As in `attributed_ideas`.
-- papers: The papers in its set.
-- components: Its components that have a leading paper.
-- leaders: The distinct leading papers, from 1 to 4; null unless all four components have one.
with set_sizes as (
    select study, set_id, count(*) as papers
    from literature_sets
    group by all
),

led as (
    select study, idea_id, scorer, count(*) as components, count(distinct paper_id) as leaders
    from leading_papers
    group by all
)

select
    study, idea_id, generator, topic, strategy, set_id, scorer, proxy, attributed_ideas.status, papers,
    coalesce(components, 0) as components,
    case when components = 4 then leaders end as leaders
from attributed_ideas
join ideas using (study, idea_id)
join set_sizes using (study, set_id)
left join led using (study, idea_id, scorer)
order by idea_id, scorer
