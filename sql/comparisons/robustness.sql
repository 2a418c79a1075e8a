-- One row per headline finding: whether it holds under every embedder or judge.
-- key: finding, strategy
-- tier: result
-- kind: As in `finding_checks`.
-- finding: What is estimated, in words.
-- strategy: The strategy; null for a finding over all of them.
-- varied: `embedder` or `judge`.
-- instruments: The embedders or judges.
-- established: Those under which the 95% interval excludes zero.
-- verdict: `holds` if all intervals lie on one side of zero; `reversed` if some lie on each; `partial` if only some
--   exclude zero; `not established` if none does;
--   `untested` if some give no interval and the rest do not conflict;
--   `unchecked` with a single embedder or judge.
-- direction: `above` or `below` zero, where the intervals that exclude it agree; else null.
-- same_sign: True if every embedder or judge gave an estimate, and all have one sign.
-- corrected: True if the finding holds and every q is below 0.05.
-- least: The least estimate; null without any.
-- most: The greatest; null likewise.
-- largest_q: The greatest q; null unless every embedder or judge gave one.
with sides as (
    select
        study, kind, finding, strategy, varied,
        count(*) as instruments,
        count(low) as tested,
        count(*) filter (where low > 0) as above,
        count(*) filter (where high < 0) as below,
        count(estimate) = count(*) and (min(estimate) > 0 or max(estimate) < 0) as same_sign,
        min(estimate) as least,
        max(estimate) as most,
        case when count(q) = count(*) then max(q) end as largest_q
    from finding_checks
    group by all
)

select
    study, kind, finding, strategy, varied, instruments,
    above + below as established,
    case
        when instruments = 1 then 'unchecked'
        when above > 0 and below > 0 then 'reversed'
        when tested < instruments then 'untested'
        when above + below = instruments then 'holds'
        when above + below > 0 then 'partial'
        else 'not established'
    end as verdict,
    case when above > 0 and below = 0 then 'above' when below > 0 and above = 0 then 'below' end as direction,
    same_sign,
    verdict = 'holds' and coalesce(largest_q < 0.05, false) as corrected,
    least, most, largest_q
from sides
order by all
