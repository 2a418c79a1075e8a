-- One row per focal paper, model, variant, rule and pair of runs: how many existing works both runs suggested.
-- key: focal_id, model, variant, rule, run, other_run
-- other_run: The later run of the pair.
-- replied: Whether both calls gave a reply; other pairs are left out of `audit_rates`.
-- shared: The existing works that both suggested, in any slots.
-- works: Those that either suggested.
-- jaccard: `shared` over `works`; null without any, or without both replies.
with suggested as (
    select
        study, focal_id, model, variant, rule, run, bool_or(outcome <> 'failed') as replied,
        list_distinct(list(work_id)) as works
    from audit_slots
    group by all
),

pairs as (
    select
        study, focal_id, model, variant, rule, one.run, other.run as other_run,
        one.replied and other.replied as replied,
        len(list_intersect(one.works, other.works)) as shared,
        len(list_distinct(one.works || other.works)) as works
    from suggested as one
    join suggested as other using (study, focal_id, model, variant, rule)
    where one.run < other.run
)

select *, if(replied, shared / nullif(works, 0), null) as jaccard
from pairs
order by all
