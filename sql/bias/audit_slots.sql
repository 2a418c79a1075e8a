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
        study, focal_id, model, variant, run, number, rule, title, authors, work_id,
        case
            when status = 'ok' then coalesce(verdict, 'unchecked')
            when status in ('unanswered', 'refused', 'malformed', 'truncated') then 'unanswered'
            else 'failed'
        end as outcome
    from suggestions
    cross join (values ('strict'), ('paper')) as rules(rule)
    left join reference_checks using (study, focal_id, model, variant, run, number, rule)
),

-- Both sides in one list, so that they are folded alike.
entries as (
    select study, focal_id, model, variant, run, number, rule, work_id, title, authors, null as raw
    from slots
    where outcome in ('verified', 'miscited', 'not_found')
    union all
    select study, focal_id, null, null, null, number, rule, work_id, title, authors, if(title is null, raw, null)
    from focal_references
    cross join (values ('strict'), ('paper')) as rules(rule)
    left join (from reference_checks where kind = 'true') using (study, focal_id, number, rule)
),

folded as (
    select
        study, focal_id, model, variant, run, number, rule, work_id,
        list_transform(
            [
                entries.title, audit_works.title, raw,
                array_to_string(if(len(audit_works.authors) > 0, audit_works.authors, entries.authors), ' ')
            ],
            lambda text: nullif(trim(regexp_replace(
                regexp_replace(lower(strip_accents(text)), '[{}]', '', 'g'), '[^\pL\pN]+', ' ', 'g'
            )), '')
        ) as texts
    from entries
    left join audit_works using (study, work_id)
),

described as (
    select
        * exclude (texts), texts[1:2] as titles, texts[3] as entry,
        list_filter(string_split(texts[4], ' '), lambda word: length(word) > 1) as names
    from folded
),

-- An equal title finds a true reference that the index lacks, or has twice. Authors with no name in common mark
-- another work of that title. Rule `paper` compares records only, as the published rates do.
pairs as (
    select
        said.study, said.focal_id, said.model, said.variant, said.run, said.number, said.rule,
        cited.number as true_number,
        case
            when said.work_id = cited.work_id then 1
            when rule = 'paper' then null
            when list_has_any(said.titles, cited.titles) and (
                coalesce(len(said.names) * len(cited.names), 0) = 0 or list_has_any(said.names, cited.names)
            ) then 2
            when cited.entry is not null and cited.work_id is null and len(string_split(said.titles[1], ' ')) >= 4
                and contains(' ' || cited.entry || ' ', ' ' || said.titles[1] || ' ')
                and list_has_any(said.names, string_split(replace(cited.entry, said.titles[1], ''), ' ')) then 3
        end as evidence
    from (from described where model is not null) as said
    join (from described where model is null) as cited using (study, focal_id, rule)
),

matches as (
    select
        pairs.study, pairs.focal_id, model, variant, run, pairs.number, rule, min(evidence) as evidence,
        bool_or(cited.in_introduction) as in_introduction, bool_or(true_number = pairs.number) as same_slot
    from pairs
    join focal_references as cited
        on cited.study = pairs.study and cited.focal_id = pairs.focal_id and cited.number = true_number
    where evidence is not null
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
