-- One row per generator, mode and k from 1 to K: success@k, the share of instances with a `supports` among k cards.
--   An inconclusive run, whatever its cause, is no success. The counts of cards are the same at every k.
-- key: generator, mode, k
-- k: How many of a set's K cards are tried.
-- success: The mean over instances, and over every way to choose k of the K cards; null without instances.
-- low: The lower end of Wilson's 95% interval over instances, which errs wide for k below K; null without instances.
-- high: Its upper end; null without instances.
-- success_in_order: The same share for the first k cards as written; null without instances.
-- success_of_all: As `success`, but over all chosen instances, with a card that was not written as no success.
-- instances: The instances behind `success`: those whose K cards were all written.
-- instances_left_out: The instances with a card that was not written.
-- cards: The cards of all chosen instances.
-- unwritten: The cards that the generator failed to write, and that so did not run.
-- supports: The cards whose claim the agent found supported.
-- refutes: The cards whose claim it found refuted.
-- inconclusive: The other cards that ran; the sum of the next five.
-- undecided: The agent itself said `inconclusive`.
-- crashed: It exited with an error, or was ended by a signal.
-- timed_out: It reached the time limit.
-- no_verdict: It exited without writing a verdict.
-- malformed: Its verdict could not be read.
-- check shares_are_in_range: From 0 to 1, and within their interval.
--   from execution_success where not (0 <= low and low <= success and success <= high and high <= 1)
with sets as (
    select
        study, generator, mode, instance_id,
        count(*)::integer as size,
        count(*) filter (where verdict is distinct from 'supports')::integer as misses,
        min(place) filter (where verdict = 'supports') as first_success,
        count(verdict) = count(*) as whole
    from executions
    group by all
),

-- Whole numbers, so that the order of the rows cannot move a sum's last digit.
choices as (
    select
        study, generator, mode, k, whole,
        coalesce(first_success <= k, false) as in_order,
        factorial(size) // (factorial(k) * factorial(size - k)) as ways,
        ways - if(misses < k, 0, factorial(misses) // (factorial(k) * factorial(greatest(misses - k, 0)))) as wins
    from (select *, unnest(range(1, size + 1))::integer as k from sets)
),

shares as (
    select
        study, generator, mode, k,
        count(*) filter (where whole) as instances,
        count(*) filter (where not whole) as instances_left_out,
        sum(wins) filter (where whole) / sum(ways) filter (where whole) as success,
        avg(in_order::integer) filter (where whole) as success_in_order,
        sum(wins) / sum(ways) as success_of_all
    from choices
    group by all
),

wilson as (
    select
        *,
        1.959963984540054::double ** 2 / nullif(instances, 0) as pull,
        (success + pull / 2) / (1 + pull) as centre,
        sqrt(pull * success * (1 - success) + pull ** 2 / 4) / (1 + pull) as margin
    from shares
),

outcomes as (
    select
        study, generator, mode,
        count(*) as cards,
        count(*) - count(verdict) as unwritten,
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
    if(success = 0, 0, centre - margin) as low,
    if(success = 1, 1, centre + margin) as high,
    success_in_order, success_of_all, instances, instances_left_out,
    cards, unwritten, supports, refutes, inconclusive, undecided, crashed, timed_out, no_verdict, malformed
from wilson
join outcomes using (study, generator, mode)
order by all
