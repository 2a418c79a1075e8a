-- One row per cell, embedder and view: how varied one generator's ideas are for one topic and strategy.
--   Top-ups stay out.
-- key: generator, topic, strategy, embedder, view
-- tier: result
-- embedder: The model that made the embeddings; null if no idea was embedded.
-- ideas: The ideas measured.
-- left_out: The ideas asked for that are unusable or were not embedded.
-- groups: The groups behind `within_set`: those with two or more ideas.
-- groups_left_out: The groups with fewer.
-- within_set: The mean cosine distance within a group, averaged over groups; null if no group has two ideas.
-- between_set: The mean cosine distance between ideas of different groups; null below two groups.
-- overall: The mean cosine distance over all pairs of the cell; null below two ideas.
-- nearest_neighbour: The mean cosine distance from an idea to the closest other; null below two ideas.
-- vendi: The Vendi score, an effective number of distinct ideas; null below two ideas.
-- check measured_from_two_ideas: A cell has an overall diversity exactly when it has two or more ideas.
--   from diversity where (ideas >= 2) <> (overall is not null) or left_out < 0
with cells as (
    select
        study, generator, topic, strategy, embedder, view,
        sum(asked)::bigint as asked,
        count(diversity) as groups,
        count(*) - count(diversity) as groups_left_out,
        avg(diversity order by set_id) as within_set
    from group_diversity
    group by all
)

select
    study, generator, topic, strategy, embedder, view,
    coalesce(ideas, 0) as ideas,
    asked - coalesce(ideas, 0) as left_out,
    groups, groups_left_out, within_set, between_set, overall, nearest_neighbour, vendi
from cells
left join cell_distances using (study, generator, topic, strategy, embedder, view)
order by all
