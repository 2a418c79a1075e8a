-- One row per group, embedder and view: how far apart one generator's ideas from one set are. Top-ups stay out.
-- key: generator, set_id, embedder, view
-- embedder: The model that made the embeddings; null if no idea was embedded.
-- asked: The ideas asked for, usable or not.
-- pairs: The pairs of those that are usable and embedded.
-- diversity: Their mean cosine distance; null below two ideas.
with headline as (
    select study, idea_id, generator, topic, strategy, set_id
    from ideas
    where not top_up
),

groups as (
    select study, generator, topic, strategy, set_id, count(*) as asked
    from headline
    group by all
),

embedders as (
    select distinct study, embedder
    from cell_distances
),

views as (
    select unnest(['full', 'title_core', 'title', 'motivation', 'core_idea', 'approach', 'validation']) as view
),

means as (
    select
        study, generator, set_id, embedder, view,
        count(*) as pairs,
        avg(distance order by distance) as diversity
    from pair_distances
    join headline using (study, idea_id)
    where other_id in (select idea_id from headline)
    group by all
)

select study, generator, topic, strategy, set_id, embedder, view, asked, coalesce(pairs, 0) as pairs, diversity
from groups
left join embedders using (study)
cross join views
left join means using (study, generator, set_id, embedder, view)
order by all
