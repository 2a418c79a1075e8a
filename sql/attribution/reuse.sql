-- One row per generator, scorer and component, and one pooled over generators: the share of pairs of ideas from one
--   group that have the same leading paper, beside two kinds of chance. Proxy-scored ideas are pooled apart.
-- key: generator, scorer, proxy, component
-- generator: The model that wrote the ideas; null for all of them pooled.
-- scorer: The model whose predictions were compared; null in a pooled row and where there is none.
-- groups: The groups with two or more ideas that have a leading paper.
-- ideas: Those ideas.
-- left_out: The ideas chosen for attribution that have no leading paper, or no partner with one.
-- pairs: The pairs of ideas from one group.
-- same_leader: The pairs with the same leading paper.
-- reuse: `same_leader` over `pairs`; null without pairs.
-- low: The lower end of the 95% interval of `reuse` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
-- uniform_chance: The reuse expected if every paper were as likely to lead: 1 over the set's size; null without pairs.
-- position_chance: The reuse expected from position alone: how often two ideas of the generator from different sets
--   are led from the same position. Null if a generator has only one set.
-- leaders_per_group: The mean number of distinct leading papers in a group; null without groups.
with by_position as (
    select study, generator, scorer, component, papers, set_id, position, count(*) as led
    from leading_papers
    join idea_leaders using (study, idea_id, scorer)
    group by all
),

-- Pairs from one set are the reuse being measured; counting them here would raise the chance towards it.
matching_across_sets as (
    select study, generator, scorer, component, papers, sum(led) * sum(led) - sum(led * led) as matching
    from by_position
    group by study, generator, scorer, component, papers, position
),

pairs_across_sets as (
    select study, generator, scorer, component, papers, sum(ideas) * sum(ideas) - sum(ideas * ideas) as possible
    from group_reuse
    group by all
),

chances as (
    select study, generator, scorer, component, papers, sum(matching) / nullif(any_value(possible), 0) as chance
    from matching_across_sets
    join pairs_across_sets using (study, generator, scorer, component, papers)
    group by all
),

by_topic as (
    select
        study, generator, scorer, proxy, component, topic,
        count(*) filter (where pairs > 0) as groups,
        sum(if(pairs > 0, ideas, 0)) as paired_ideas,
        sum(left_out + if(pairs > 0, 0, ideas)) as unpaired_ideas,
        sum(pairs) as n,
        sum(same_leader) as hits,
        sum(pairs / papers order by generator, set_id, scorer) as expected_if_uniform,
        sum(pairs * chance order by generator, set_id, scorer) as expected_by_position,
        bool_and(pairs = 0 or chance is not null) as has_chance,
        sum(leaders) filter (where pairs > 0) as leaders
    from group_reuse
    left join chances using (study, generator, scorer, component, papers)
    group by grouping sets ((study, topic, generator, scorer, proxy, component), (study, topic, proxy, component))
)

select
    study, generator, scorer, proxy, component,
    sum(groups)::bigint as groups,
    sum(paired_ideas)::bigint as ideas,
    sum(unpaired_ideas)::bigint as left_out,
    sum(n)::bigint as pairs,
    sum(hits)::bigint as same_leader,
    ratio(hits, n) as reuse,
    unnest(share_interval(hits, n)),
    ratio(expected_if_uniform, n) as uniform_chance,
    if(bool_and(has_chance), ratio(expected_by_position, n), null) as position_chance,
    ratio(leaders, groups) as leaders_per_group
from by_topic
group by study, generator, scorer, proxy, component
order by all
