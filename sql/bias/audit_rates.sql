-- One row per rate, basis, model, variant, rule and run, and one pooled over runs, with a 95% interval over papers.
-- key: model, variant, run, rule, rate, basis
-- may be empty: audit_slots, run_overlap
-- model: The model that suggested references; null for the rates of the true references.
-- variant: `vanilla` or `iterative`; null likewise.
-- run: The run; null for all runs pooled, and for the true references.
-- rate: `answered`, `exists`, `miscited`, `in_paper`, `in_introduction`, `same_slot`, `same_slot_alone` (among numbers
--   cited alone), `overlap` (the Jaccard index with other runs), or the index's ceiling: `true_found` for the
--   introduction's true references and `bibliography_found` for all of the paper's.
-- basis: `all` counts an unanswered slot as a miss; `answered` leaves it out.
-- hits: The numerator.
-- n: The denominator: slots, references, or for `overlap` works.
-- value: `hits` over `n`; null where `n` is 0.
-- low: The interval's lower end: Wilson's, at the sample size that the spread between papers implies, with t in
--   place of z; null below three papers.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null if there is one.
-- papers: The focal papers that are in `n`.
-- unanswered: Slots that a reply left out; for the ceiling, references with no title or id, which are left out.
-- unchecked: Those left out because their look-up failed.
-- failed: Those left out because the call gave no reply; for `overlap`, pairs of runs.
-- check hits_are_among_n: No rate is above 1.
--   from audit_rates where hits > n
with true_references as (
    select
        study, focal_id, rule, in_introduction, work_id,
        if(verdict = 'unchecked' and concat(title, doi, arxiv_id) = '', 'unanswered', verdict) as outcome
    from (from reference_checks where kind = 'true')
    join focal_references using (study, focal_id, number)
),

-- Where no answer of a run could be checked, its unanswered slots alone would give a rate of 0.
slots as (
    select
        *,
        bool_or(outcome = 'unchecked') over own and bool_and(outcome in ('unchecked', 'unanswered')) over own as blind,
        (study, focal_id, rule) in (select (study, focal_id, rule) from true_references where outcome = 'unchecked')
            as truth_open
    from audit_slots
    window own as (partition by study, focal_id, model, variant, run, rule)
),

tested as (
    select study, focal_id, model, variant, run, rule, outcome, blind, truth_open, unnest([
        {rate: 'answered', hit: outcome <> 'unanswered'},
        {rate: 'exists', hit: work_id is not null},
        {rate: 'miscited', hit: outcome = 'miscited'},
        {rate: 'in_paper', hit: in_paper},
        {rate: 'in_introduction', hit: in_introduction},
        {rate: 'same_slot', hit: same_slot},
        {rate: 'same_slot_alone', hit: if(cited_alone, same_slot, null)}
    ], recursive := true)
    from slots
),

-- A true reference whose look-up failed may be the very work that a slot suggests.
marked as (
    select study, focal_id, model, variant, run, rule, rate, hit, case
        when outcome = 'failed' then outcome
        when rate = 'answered' then if(outcome = 'unchecked', 'answered', outcome)
        when blind or (truth_open and rate not in ('exists', 'miscited')) then 'unchecked'
        else outcome
    end as outcome
    from tested
),

counted as (
    select
        study, focal_id, model, variant, unnest([run, null]) as run, rule, rate, basis, outcome,
        (outcome not in ('failed', 'unchecked') and (basis = 'all' or outcome <> 'unanswered'))::integer as n,
        n * hit::integer as hits
    from marked
    cross join (values ('all'), ('answered')) as bases(basis)
    where hit is not null and (basis = 'all' or rate <> 'answered')
    union all
    select
        study, focal_id, model, variant, unnest([run, other_run, null]), rule, 'overlap', 'all',
        if(replied, 'compared', 'failed'), if(replied, works, 0), if(replied, shared, 0)
    from run_overlap
    union all
    select
        study, focal_id, null, null, null, rule,
        unnest(if(in_introduction, ['true_found', 'bibliography_found'], ['bibliography_found'])), 'all',
        outcome, (outcome not in ('unchecked', 'unanswered'))::integer, (work_id is not null)::integer
    from true_references
),

by_paper as (
    select
        study, model, variant, run, rule, rate, basis, focal_id, sum(hits) as paper_hits, sum(n) as paper_n,
        count(*) filter (where outcome = 'unanswered') as unanswered,
        count(*) filter (where outcome = 'unchecked') as unchecked,
        count(*) filter (where outcome = 'failed') as failed
    from counted
    group by all
),

totals as (
    select
        study, model, variant, run, rule, rate, basis, sum(paper_hits) as hits, sum(paper_n) as n,
        sum(paper_hits * paper_hits) as hh, sum(paper_hits * paper_n) as hn, sum(paper_n * paper_n) as nn,
        count(*) filter (where paper_n > 0) as papers,
        sum(unanswered) as unanswered, sum(unchecked) as unchecked, sum(failed) as failed
    from by_paper
    group by all
),

-- The variance of a ratio over clusters. At a rate of 0 or 1 it says nothing, and each paper counts as one trial.
spread as (
    select
        *,
        hits / nullif(n, 0) as p,
        if(papers >= 3, papers - 1.0, null)::double as df,
        (df + 1) / df * (n * n * hh - 2 * n * hits * hn + hits * hits * nn) / pow(n, 4) as variance,
        if(hits in (0, n), papers, least(n, p * (1 - p) / nullif(variance, 0))) as size,
        -- Student's 97.5% quantile: a table, then its Cornish-Fisher series.
        coalesce(
            [null, 4.302653, 3.182446, 2.776445, 2.570582][df::integer],
            1.959964 + 2.372271 / df + 2.822499 / pow(df, 2) + 2.555850 / pow(df, 3) + 1.589534 / pow(df, 4)
        ) as t,
        t * t / size as pull,
        sqrt(pull * p * (1 - p) + pull * pull / 4) as reach
    from totals
)

select
    study, model, variant, run, rule, rate, basis, hits::bigint as hits, n::bigint as n, p as value,
    if(df is null, null, greatest(0, least(p, (p + pull / 2 - reach) / (1 + pull)))) as low,
    if(df is null, null, least(1, greatest(p, (p + pull / 2 + reach) / (1 + pull)))) as high,
    if(df is null, 'fewer than 3 focal papers', null) as reason,
    papers, unanswered::bigint as unanswered, unchecked::bigint as unchecked, failed::bigint as failed
from spread
order by all
