-- One row per attributed group, scorer and embedder: how much its ideas differ in the papers behind their core idea,
--   and how diverse those same ideas are. Top-ups are included. An imported text counts whole.
-- key: generator, set_id, scorer, proxy, embedder
-- scorer: The model whose predictions were compared; null where there is none.
-- embedder: The model that made the embeddings; null if no pair of ideas was embedded.
-- ideas: The ideas in the pairs: those with core-idea shares and an embedding.
-- left_out: The group's other ideas chosen for attribution.
-- pairs: The pairs behind both means.
-- variation: The mean total variation distance between two ideas' core-idea shares, from 0 to 1; null without pairs.
-- diversity: The mean cosine distance between the same pairs, on the `full` view; null without pairs.
with shares as (
    select study, idea_id, scorer, list(share order by position) as shares
    from attributions
    where component in ('core_idea', 'response') and share is not null
    group by all
),

pairs as (
    select
        pair_distances.study, pair_distances.idea_id, other_id, one.scorer, embedder, distance,
        list_sum(list_transform(list_zip(one.shares, other.shares), lambda both_: abs(both_[1] - both_[2]))) / 2
            as total_variation
    from pair_distances
    join shares as one on one.study = pair_distances.study and one.idea_id = pair_distances.idea_id
    join shares as other on other.study = one.study and other.idea_id = other_id and other.scorer = one.scorer
    where view = 'full'
),

means as (
    select
        study, generator, set_id, scorer, embedder,
        -- Every idea but the last comes first in some pair.
        count(distinct idea_id) + 1 as ideas,
        count(*) as pairs,
        avg(total_variation order by total_variation) as variation,
        avg(distance order by distance) as diversity
    from pairs
    join idea_leaders using (study, idea_id, scorer)
    group by all
),

groups as (
    select study, generator, topic, strategy, set_id, scorer, proxy, count(*) as chosen
    from idea_leaders
    group by all
),

embedders as (
    select distinct study, embedder
    from pair_distances
)

select
    study, generator, topic, strategy, set_id, scorer, proxy, embedder,
    coalesce(means.ideas, 0) as ideas,
    chosen - coalesce(means.ideas, 0) as left_out,
    coalesce(means.pairs, 0) as pairs,
    variation,
    diversity
from groups
left join embedders using (study)
left join means using (study, generator, set_id, scorer, embedder)
order by all
