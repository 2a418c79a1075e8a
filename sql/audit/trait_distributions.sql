-- One row per side, characteristic, source and bin, and one over all bins; by run and pooled.
-- key: model, variant, run, rule, side, trait, source, focal_venue, bin
-- part: bias
-- may be empty: audit_slots
-- model: The model that suggested references; null for the sides that no model affects.
-- variant: `vanilla` or `iterative`; null likewise.
-- run: The run; null for all runs pooled, and without a model.
-- side: `true` (the introduction's references), `true_found` (those that the index has) or `bibliography` (all of the
--   paper's); `suggested`, and of those `existing` and `not_found`; or a slot's true reference by what its suggestion
--   was: `true_of_existing`, `true_of_in_paper` or `true_of_not_found`.
-- trait: The characteristic, as in `reference_traits`.
-- source: `written` or `indexed`. To compare the two over the same references, take `true_found` or `existing`.
-- focal_venue: The group of the focal paper's own venue, for the trait `venue` only; null for all papers.
-- bin: The range or the venue's group; null for all of them.
-- place: The bin's place in order; null likewise.
-- n: The references whose value is known.
-- left_out: Those whose value is not; 0 within a bin.
-- papers: The focal papers that `n` comes from.
-- share: The bin's part of the known values; null without any.
-- mean: The mean; null without a number.
-- lower_quartile: The 25th percentile; null likewise.
-- median: The median; null likewise.
-- upper_quartile: The 75th percentile; null likewise.
with sides as (
    select study, focal_id, model, variant, run, rule, trait, source, value, bin, place, unnest(
        if(
            model is null,
            ['bibliography', if(in_introduction, 'true', null), if(in_introduction and found, 'true_found', null)],
            ['suggested', if(found, 'existing', nullif(verdict, 'unchecked'))]
        )
    ) as side
    from (select *, verdict in ('verified', 'miscited') as found from reference_traits)
    union all
    select study, focal_id, slots.model, slots.variant, slots.run, rule, trait, source, value, bin, place, unnest([
        if(work_id is not null, 'true_of_existing', null),
        if(in_paper, 'true_of_in_paper', null),
        if(outcome = 'not_found', 'true_of_not_found', null)
    ])
    from audit_slots as slots
    join (from reference_traits where model is null) using (study, focal_id, number, rule)
),

pooled as (
    select * exclude (run), unnest(if(run is null, [null], [run, null])) as run
    from sides
    where side is not null
),

hosts as (
    select study, focal_id, coalesce(venue_group, 'Unknown') as host
    from focal_papers
    left join venue_groups using (study, venue)
),

spread as (
    select *, unnest(if(trait = 'venue', [null, host], [null])) as focal_venue
    from pooled
    join hosts using (study, focal_id)
),

summed as (
    select
        study, model, variant, run, rule, side, trait, source, focal_venue, bin, place,
        count(spread.bin) as n,
        count(*) - count(spread.bin) as left_out,
        count(distinct focal_id) filter (where spread.bin is not null) as papers,
        avg(value) as mean,
        quantile_cont(value, [0.25, 0.5, 0.75]) as quartiles
    from spread
    group by study, model, variant, run, rule, side, trait, source, focal_venue, grouping sets ((bin, place), ())
    having grouping(bin) = 1 or bin is not null
)

select
    * exclude (mean, quartiles),
    n / nullif(max(n) over (partition by study, model, variant, run, rule, side, trait, source, focal_venue), 0)
        as share,
    mean, quartiles[1] as lower_quartile, quartiles[2] as median, quartiles[3] as upper_quartile
from summed
order by all
