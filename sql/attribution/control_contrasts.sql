-- One row per generator and measure, and pooled over generators: a figure of the divergence for ideas, and for
--   controls that were scored against the same sets without having seen them. Only the difference is the papers' doing.
-- key: generator, proxy, measure
-- tier: result
-- generator: The model that wrote the ideas; null for all of them pooled.
-- measure: `leader_jsd` or `leader_share`, of a component's leading paper; `first_share`, `last_share` or
--   `longest_share`, of that paper of the set; `one_leader` or `few_leaders`, how often one paper, or at most two,
--   lead an idea's four components; or `reuse`.
-- topics: The topics of the sets: the n of the interval.
-- sets: The groups that have the measure both for their own ideas and for controls. They weigh equally.
-- value: The mean for those groups' own ideas.
-- control: That for their controls.
-- difference: `value` minus `control`.
-- low: The lower end of the 95% paired interval of `difference` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
with shares as (
    select study, generator, set_id, scorer, proxy, false as is_control, idea_id, component, position, jsd, share
    from attributions
    join ideas using (study, idea_id)
    semi join control_attributions using (study, generator, set_id, scorer)
    union all
    select study, generator, set_id, scorer, proxy, true, idea_id, component, position, jsd, share
    from control_attributions
),

components as (
    select
        study, shares.generator, topic, set_id, scorer, proxy, is_control, idea_id, component,
        first(position order by share desc, position) as leader,
        max(jsd) as leader_jsd,
        max(share) as leader_share,
        first(share order by position) as first_share,
        last(share order by position) as last_share,
        first(share order by words desc, position) as longest_share
    from shares
    join literature_sets using (study, set_id, position)
    join set_papers using (study, set_id, paper_id)
    where share is not null
    group by all
),

by_idea as (
    select
        study, generator, topic, set_id, scorer, proxy, is_control, idea_id,
        (count(distinct leader) = 1)::double as one_leader,
        (count(distinct leader) <= 2)::double as few_leaders
    from components
    group by all
    having count(*) = 4
),

by_pair as (
    select study, generator, topic, set_id, scorer, proxy, is_control, (one.leader = other.leader)::double as reuse
    from components as one
    join components as other using (study, generator, topic, set_id, scorer, proxy, is_control, component)
    where one.idea_id < other.idea_id
),

measures as (
    from (from components union all by name from by_idea union all by name from by_pair)
    unpivot (
        found for measure in
        (leader_jsd, leader_share, first_share, last_share, longest_share, one_leader, few_leaders, reuse)
    )
),

by_set as (
    select
        study, generator, topic, set_id, scorer, proxy, measure,
        avg(found order by found) filter (where not is_control) as own,
        avg(found order by found) filter (where is_control) as control
    from measures
    group by all
),

by_topic as (
    select
        study, generator, proxy, measure, topic,
        count(*) as n,
        sum(own order by own) as own_total,
        sum(control order by control) as control_total,
        own_total - control_total as total
    from by_set
    where own is not null and control is not null
    group by study, proxy, measure, topic, rollup (generator)
)

select
    study, generator, proxy, measure,
    count(*) as topics,
    sum(n)::bigint as sets,
    ratio(own_total, n) as value,
    ratio(control_total, n) as control,
    ratio(total, n) as difference,
    unnest(mean_interval(total, n, -1, 1))
from by_topic
group by study, generator, proxy, measure
order by all
