-- One row per generator, and one pooled over generators: how many leading papers fail each of `leader_checks`.
-- key: generator, proxy
-- generator: The model that wrote the ideas; null for all of them pooled.
-- leaders: The components that have a leading paper.
-- near_ties: Those that are near ties.
-- floor_checked: Those held against a decoy.
-- below_floor: Those of them that do not clear it.
-- floor_share: The median floor; null without a decoy.
-- order_checked: Those with corrected shares.
-- order_changed: Those of them that another paper then leads.
-- float32_checked: Those scored again in float32.
-- float32_changed: Those of them that another paper then leads.
select
    study, generator, proxy,
    count(*) as leaders,
    count(*) filter (where near_tie) as near_ties,
    count(below_floor) as floor_checked,
    count(*) filter (where below_floor) as below_floor,
    median(floor_share) as floor_share,
    count(corrected_leader) as order_checked,
    count(*) filter (where corrected_leader <> paper_id) as order_changed,
    count(float32_leader) as float32_checked,
    count(*) filter (where float32_leader <> paper_id) as float32_changed
from leader_checks
join ideas using (study, idea_id)
group by grouping sets ((study, generator, proxy), (study, proxy))
order by all
