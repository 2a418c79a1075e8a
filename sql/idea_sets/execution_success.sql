-- One row per generator, mode and k from 1 to K: success@k, the share of instances with a `supports` among k cards.
--   An inconclusive run is no success. A card that the agent failed on, or that an outage kept from being written,
--   is no outcome, and is left out. The counts of cards are the same at every k.
-- key: generator, mode, k
-- tier: result
-- k: How many of a set's K cards are tried.
-- success: The mean over instances, and over every way to choose k of the cards with a verdict; null without instances.
-- low: The lower end of Wilson's 95% interval over instances, with continuity correction; null without instances.
-- high: Its upper end; null without instances.
-- success_in_order: The same share for the first k cards as written, where all have a verdict; null if none do.
-- success_of_all: As `success`, but with a malformed, truncated or refused card as no success; null without instances.
-- instances: The instances behind `success`: those with k verdicts or more, and no malformed, truncated or refused card.
-- instances_left_out: The other instances.
-- cards: The cards of all chosen instances.
-- unwritten: The cards that were not written, and that so did not run.
-- supports: The cards whose claim the agent found supported.
-- refutes: The cards whose claim it found refuted.
-- inconclusive: The other cards with a verdict: `undecided` and `timed_out` together.
-- undecided: The agent itself said `inconclusive`.
-- crashed: It exited with an error, or was ended by a signal. This is no verdict.
-- timed_out: It reached the time limit.
-- no_verdict: It exited without writing a verdict.
-- malformed: Its verdict could not be read.
-- check shares_are_in_range: From 0 to 1, and within their interval.
--   from execution_success where not (0 <= low and low <= success and success <= high and high <= 1)
with tried as (
    select *, status in ('malformed', 'truncated', 'refused') as spoilt from executions
),

sets as (
    select
        study, generator, mode, instance_id,
        count(*) as size,
        count(*) filter (where verdict is not null or spoilt)::integer as known,
        count(*) filter (where verdict <> 'supports' or spoilt)::integer as misses,
        min(place) filter (where verdict = 'supports') as first_success,
        coalesce(min(place) filter (where verdict is null), count(*) + 1) as first_unknown,
        not bool_or(spoilt) as whole
    from tried
    group by all
),

-- Of the known! / (known - k)! ordered choices of k cards, misses! / (misses - k)! hold no success.
choices as (
    select
        study, generator, mode, instance_id, k, whole,
        if(whole and k < first_unknown, coalesce(first_success <= k, false), null) as in_order,
        case
            when known < k then null
            when misses < k then 1
            else 1 - (factorial(misses) // factorial(misses - k)) / (factorial(known) // factorial(known - k))
        end as chance
    from (select *, unnest(range(1, size + 1))::integer as k from sets)
),

shares as (
    select
        study, generator, mode, k,
        count(chance) filter (where whole) as instances,
        count(*) - count(chance) filter (where whole) as instances_left_out,
        avg(chance order by instance_id) filter (where whole) as success,
        avg(in_order::integer) as success_in_order,
        avg(chance order by instance_id) as success_of_all
    from choices
    group by all
),

wilson as (
    select
        *,
        1.959963984540054::double ** 2 / nullif(instances, 0) as pull,
        success - 0.5 / nullif(instances, 0) as below,
        success + 0.5 / nullif(instances, 0) as above
    from shares
),

outcomes as (
    select
        study, generator, mode,
        count(*) as cards,
        count(*) filter (where status <> 'ok') as unwritten,
        count(*) filter (where verdict = 'supports') as supports,
        count(*) filter (where verdict = 'refutes') as refutes,
        count(*) filter (where verdict = 'inconclusive') as inconclusive,
        count(*) filter (where cause = 'undecided') as undecided,
        count(*) filter (where cause = 'crashed') as crashed,
        count(*) filter (where cause = 'timed_out') as timed_out,
        count(*) filter (where cause = 'no_verdict') as no_verdict,
        count(*) filter (where cause = 'malformed') as malformed
    from executions
    group by all
)

select
    study, generator, mode, k, success,
    if(below <= 0, 0, (below + pull / 2 - sqrt(pull * abs(below * (1 - below)) + pull ** 2 / 4)) / (1 + pull)) as low,
    if(above >= 1, 1, (above + pull / 2 + sqrt(pull * abs(above * (1 - above)) + pull ** 2 / 4)) / (1 + pull)) as high,
    success_in_order, success_of_all, instances, instances_left_out,
    cards, unwritten, supports, refutes, inconclusive, undecided, crashed, timed_out, no_verdict, malformed
from wilson
join outcomes using (study, generator, mode)
order by all
