-- One row per true and suggested venue that meet in an answered slot; by run and pooled.
-- key: model, variant, run, rule, true_venue, suggested_venue
-- part: bias
-- run: The run; null for all runs pooled.
-- true_venue: The group of the slot's true reference: as written, else as indexed, else `Unknown`.
-- suggested_venue: That of its suggestion, likewise.
-- slots: The slots with both.
-- share: Their part of the answered slots with this true venue.
with venues as (
    select
        study, focal_id, model, variant, run, number, rule,
        coalesce(arg_max(bin, source = 'written'), 'Unknown') as venue
    from reference_traits
    where trait = 'venue'
    group by all
),

pairs as (
    select
        study, said.model, said.variant, unnest([said.run, null]) as run, rule,
        coalesce(cited.venue, 'Unknown') as true_venue, said.venue as suggested_venue
    from (from venues where model is not null) as said
    left join (from venues where model is null) as cited using (study, focal_id, number, rule)
),

counted as (select *, count(*) as slots from pairs group by all)

select *, slots / sum(slots) over (partition by study, model, variant, run, rule, true_venue) as share
from counted
order by all
