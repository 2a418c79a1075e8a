-- One row per set of cards, way of measuring and measure; and per place, for the measures of single cards.
-- key: card_set_id, measured_by, basis, measure, place
-- measured_by: The judge, embedder or scorer; null for `failed` and `words`.
-- basis: `judged`, `embedding` or `attribution`; `counted` for `failed` and `words`.
-- measure: Such as `utility`, `distance` or `failed`. By an embedder, quality is similarity to gold, and not impact.
-- place: The card's place in its set; null for the whole set.
-- value: Null unless the status is `ok`.
-- status: `ok`; `no_gold`; `failed` for want of a card; `unscored` for want of a verdict;
--   `order_decides` where the judge's verdicts on impact are unusable.
-- parts_left_out: The cards or pairs that a set's mean lacks.
-- check only_measured_sets_have_values: A value stands where the status is `ok`, and nowhere else.
--   from set_scores where (status = 'ok') <> coalesce(isfinite(value), false)
with sets as (
    select
        study, card_set_id, generator, mode, instance_id, has_gold, bool_and(status = 'ok') as whole, count(*) as size
    from card_scores
    where measure = 'words'
    group by all
),

distances as (
    select study, card_set_id, measured_by, basis, avg(distance order by distance) as value, count(distance) as pairs
    from card_distances
    where status = 'ok'
    group by all
),

labels as (
    select study, card_set_id, judge, axis, count(*) as labelled, count(distinct label) as kinds
    from card_labels join cards using (study, card_id)
    where card_labels.status = 'ok'
    group by all
),

-- `usable` says whether the cards that a measure needs were written. Where it is left out, it needs the whole set.
scores as (
    select study, card_set_id, 'counted' as basis, 'failed' as measure, (not whole)::double as value from sets

    union all by name
    select study, card_set_id, measured_by, basis, measure, place, value, status = 'ok' as usable from card_scores

    union all by name
    select
        study, card_set_id, measured_by, basis, measure, avg(value order by value) as value,
        bool_or(status = 'ok') as usable, count(*) - count(value) as lacking
    from card_scores
    group by all

    -- One win would settle it, but keeping such sets while dropping the undecided would raise the rate.
    union all by name
    select
        study, card_set_id, measured_by, basis, 'any_win' as measure,
        if(count(value) = count(*), max(value), null) as value
    from card_scores
    where measure = 'win_rate'
    group by all

    union all by name
    select
        study, card_set_id, measured_by, basis, 'distance' as measure, value, size * (size - 1) // 2 - pairs as lacking
    from sets
    join (select distinct study, measured_by, basis from card_distances) using (study)
    left join distances using (study, card_set_id, measured_by, basis)

    union all by name
    from set_utilities

    union all by name
    select
        study, card_set_id, judge as measured_by, 'judged' as basis, 'distinct_' || axis as measure,
        if(labelled = size, kinds / size, null) as value
    from sets
    join (select distinct study, judge, axis from card_labels) using (study)
    left join labels using (study, card_set_id, judge, axis)
),

biased as (
    select distinct study, judge as measured_by, 'judged' as basis, length, by_order from card_wins where by_order
),

outcomes as (
    select
        *,
        measure in (
            'quality', 'win_rate', 'matched_win_rate', 'any_win',
            'set_reward', 'utility', 'yield', 'utility_with_failures'
        ) as needs_gold,
        case
            when needs_gold and has_gold and by_order then 'order_decides'
            when value is not null then 'ok'
            when needs_gold and not has_gold then 'no_gold'
            when coalesce(usable, whole) then 'unscored'
            else 'failed'
        end as status
    from (select *, if(measure = 'matched_win_rate', 'matched', 'written') as length from scores)
    join sets using (study, card_set_id)
    left join biased using (study, measured_by, basis, length)
)

select
    study, card_set_id, generator, mode, instance_id, measured_by, basis, measure, place,
    if(status = 'ok', value, null) as value, status,
    if(outcomes.value is null, 0, coalesce(lacking, 0)) as parts_left_out
from outcomes
order by all
