-- One row per leading paper: whether it stands clear of the runner-up and of the decoy, and whether it still leads
--   under balanced orders and in float32.
-- key: idea_id, scorer, component
-- may be empty: corrected_attributions, decoy_attributions, float32_attributions
-- share: The leader's share.
-- margin: Its share less the runner-up's; null in a set of one paper.
-- near_tie: True where the margin is below 0.05.
-- floor_share: The noise floor: the decoy's largest `jsd` over the positions, as a share of the papers' total.
--   Null without a decoy.
-- below_floor: True where the leader's share does not exceed the floor; null without a decoy.
-- corrected_leader: The paper with the largest corrected share; null without shuffles.
-- float32_leader: The leading paper in float32; null unless the idea was rescored.
with ranked as (
    select
        study, idea_id, scorer, component,
        max(share, 2) as largest,
        max(jsd) as leader_jsd,
        sum(jsd order by position) as total
    from attributions
    where share is not null
    group by all
),

-- A leader is the largest of its set, so it is held against the decoy's largest.
floors as (
    select study, idea_id, scorer, component, max(jsd) as floor_jsd
    from decoy_attributions
    group by all
),

corrected as (
    select study, idea_id, scorer, component, first(paper_id order by corrected_share desc, position) as corrected_leader
    from corrected_attributions
    where corrected_share is not null
    group by all
),

in_float32 as (
    select study, idea_id, scorer, component, first(paper_id order by share desc, position) as float32_leader
    from float32_attributions
    where share is not null
    group by all
)

select
    study, idea_id, scorer, proxy, component, paper_id, share,
    largest[1] - largest[2] as margin,
    coalesce(margin < 0.05, false) as near_tie,
    floor_jsd / total as floor_share,
    leader_jsd <= floor_jsd as below_floor,
    corrected_leader,
    float32_leader
from leading_papers
join ranked using (study, idea_id, scorer, component)
left join floors using (study, idea_id, scorer, component)
left join corrected using (study, idea_id, scorer, component)
left join in_float32 using (study, idea_id, scorer, component)
order by idea_id, scorer, component
