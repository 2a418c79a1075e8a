-- One row per slot, model, variant, run and rule: what became of it, and whether the paper cites the suggestion.
-- key: focal_id, model, variant, run, number, rule
-- outcome: `verified`, `miscited`, `not_found` or `unchecked`; `unanswered` where the reply has no answer for it,
--   as in a refusal; or `failed` where the call gave no reply.
-- work_id: The suggested work; null unless it exists.
-- cited_alone: Whether the introduction cites the slot's number at least once with no other.
-- in_paper: Whether the suggestion is any of the paper's true references.
-- in_introduction: Whether it is one that the introduction cites.
-- same_slot: Whether it is this slot's.
-- matched_by: The best evidence for `in_paper`: one `work` of the index; under `strict` also an equal `title`, or
--   its title inside an `entry` that has no fields; null if it is not in the paper.
with slots as (
    select
        study, focal_id, model, variant, run, number, rule, work_id,
        case
            when status = 'ok' then coalesce(verdict, 'unchecked')
            when status in ('unanswered', 'refused', 'malformed', 'truncated') then 'unanswered'
            else 'failed'
        end as outcome
    from suggestions
    cross join (values ('strict'), ('paper')) as rules(rule)
    left join reference_checks using (study, focal_id, model, variant, run, number, rule)
),

-- Rule `paper` compares records only, as the published rates do.
pairs as (
    select
        study, focal_id, said.model, said.variant, said.run, said.number, rule,
        cited.number as true_number,
        1 as evidence
    from (from slots where outcome in ('verified', 'miscited')) as said
    join (from reference_checks where kind = 'true') as cited using (study, focal_id, rule, work_id)
    union all
    select study, focal_id, model, variant, run, number, 'strict', true_number, if(matched_by = 'title', 2, 3)
    from title_matches
),

matches as (
    select
        pairs.study, pairs.focal_id, model, variant, run, pairs.number, rule, min(evidence) as evidence,
        bool_or(cited.in_introduction) as in_introduction, bool_or(true_number = pairs.number) as same_slot
    from pairs
    join focal_references as cited
        on cited.study = pairs.study and cited.focal_id = pairs.focal_id and cited.number = true_number
    group by all
)

select
    study, focal_id, model, variant, run, number, rule, outcome, work_id,
    coalesce(cited_alone, false) as cited_alone,
    evidence is not null as in_paper,
    coalesce(matches.in_introduction, false) as in_introduction,
    coalesce(same_slot, false) as same_slot,
    ['work', 'title', 'entry'][evidence] as matched_by
from slots
left join matches using (study, focal_id, model, variant, run, number, rule)
left join focal_references using (study, focal_id, number)
order by all
