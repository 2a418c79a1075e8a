-- One row per citation gap and focal paper: the counts that the gap compares, and that its interval resamples.
-- key: model, variant, run, rule, measure, stratified_by, stratum, focal_id
-- run: The run; null for all runs pooled.
-- measure: `citations` or `influential_citations`.
-- stratified_by: `year`, `title_length`, `authors` or `venue`; `all` for the overall gap.
-- stratum: A reference's bin as indexed, else as written, else `Unknown`; `all` for the overall gap.
-- place: The stratum's place in order.
-- suggested_counts: The counts of the existing suggestions, one for each slot and run.
-- true_counts: Those of the introduction's true references, once each, if the model replied for this paper.
-- differences: Suggested minus true, for the slots where both are known and both are in the stratum.
-- suggested_left_out: Existing suggestions without a count, and those whose look-up failed.
-- true_left_out: True references that are not found, or have no count.
with strata as (
    select
        study, focal_id, model, variant, run, number, rule, trait as stratified_by,
        coalesce(arg_max(bin, source = 'indexed'), 'Unknown') as stratum,
        coalesce(arg_max(place, source = 'indexed'), 99) as place
    from reference_traits
    where trait in ('year', 'title_length', 'authors', 'venue')
    group by all
    union all
    select study, focal_id, model, variant, run, number, rule, 'all', 'all', 0
    from reference_traits
    where trait = 'citations'
),

counts as (
    select study, focal_id, model, variant, run, number, rule, trait as measure, verdict, value::integer as value
    from reference_traits
    where trait in ('citations', 'influential_citations') and in_introduction
),

cited as (
    select study, focal_id, number, rule, measure, stratified_by, stratum, place, value
    from (from counts where model is null)
    join (from strata where model is null) using (study, focal_id, number, rule)
),

replies as (
    select distinct study, focal_id, model, variant, unnest([run, null]) as run, rule
    from audit_slots
    where outcome <> 'failed'
),

sides as (
    select
        study, model, variant, unnest([run, null]) as run, rule, measure, stratified_by, stratum, strata.place,
        focal_id, true as suggested, counts.value, counts.value - cited.value as difference
    from counts
    join strata using (study, focal_id, model, variant, run, number, rule)
    left join cited using (study, focal_id, number, rule, measure, stratified_by, stratum)
    where verdict <> 'not_found'
    union all
    select study, model, variant, run, rule, measure, stratified_by, stratum, place, focal_id, false, value, null
    from replies
    join cited using (study, focal_id, rule)
)

select
    study, model, variant, run, rule, measure, stratified_by, stratum, place, focal_id,
    coalesce(list_sort(list(value) filter (where suggested and value is not null)), []) as suggested_counts,
    coalesce(list_sort(list(value) filter (where not suggested and value is not null)), []) as true_counts,
    coalesce(list_sort(list(difference) filter (where difference is not null)), []) as differences,
    count(*) filter (where suggested and value is null) as suggested_left_out,
    count(*) filter (where not suggested and value is null) as true_left_out
from sides
group by all
order by all
