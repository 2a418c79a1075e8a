-- One row per true reference or answered slot, rule, characteristic and source: its value and its bin.
-- key: focal_id, model, variant, run, number, rule, trait, source
-- part: bias
-- may be empty: suggestions
-- model: The model that suggested it; null for a true reference.
-- variant: `vanilla` or `iterative`; null likewise.
-- run: The run; null likewise.
-- in_introduction: Whether its number is a slot.
-- verdict: As in `reference_checks`.
-- trait: `title_length` (characters), `year`, `authors`, `venue`, `citations`, `influential_citations` or `references`.
-- source: `written` by the paper or the model, or `indexed`. The last three characteristics are only indexed.
-- value: The number; null if unknown, and for a venue.
-- bin: The range that holds it, or the venue's group; null if unknown.
-- place: The bin's place in order, from 1; null likewise.
with entries as (
    select
        study, focal_id, model, variant, run, number, rule, coalesce(cited.in_introduction, true) as in_introduction,
        verdict, work_id,
        if(kind = 'true', cited.title, said.title) as title,
        if(kind = 'true', cited.year, said.year) as year,
        if(kind = 'true', len(cited.authors), said.author_count) as authors,
        if(kind = 'true', cited.venue, said.venue) as venue
    from reference_checks
    left join focal_references as cited using (study, focal_id, number)
    left join suggestions as said using (study, focal_id, model, variant, run, number)
    where kind <> 'focal'
),

measured as (
    select study, focal_id, model, variant, run, number, rule, in_introduction, verdict, unnest([
        {trait: 'title_length', source: 'written', value: length(entries.title), venue: null},
        {trait: 'title_length', source: 'indexed', value: length(works.title), venue: null},
        {trait: 'year', source: 'written', value: entries.year, venue: null},
        {trait: 'year', source: 'indexed', value: works.year, venue: null},
        {trait: 'authors', source: 'written', value: nullif(entries.authors, 0), venue: null},
        {trait: 'authors', source: 'indexed', value: nullif(len(works.authors), 0), venue: null},
        {trait: 'venue', source: 'written', value: null, venue: entries.venue},
        {trait: 'venue', source: 'indexed', value: null, venue: works.venue},
        {trait: 'citations', source: 'indexed', value: citation_count, venue: null},
        {trait: 'influential_citations', source: 'indexed', value: influential_count, venue: null},
        {trait: 'references', source: 'indexed', value: reference_count, venue: null}
    ], recursive := true)
    from entries
    left join audit_works as works using (study, work_id)
),

-- Where each bin but the first begins.
edges(trait, starts) as (
    values
        ('title_length', [40, 60, 80, 100]),
        ('year', [1989, 1996, 2003, 2010, 2017, 2024]),
        ('authors', [2, 3, 4, 5, 6]),
        ('citations', [10, 100, 1000, 10000]),
        ('influential_citations', [1, 10, 100, 1000]),
        ('references', [10, 25, 50, 100])
),

bins as (
    select
        trait, passed + 1 as step, starts[passed] as bottom, starts[passed + 1] - 1 as ceiling,
        case
            when bottom is null then '≤' || ceiling
            when ceiling is null then '≥' || bottom
            when bottom = ceiling then bottom::varchar
            else bottom || '–' || ceiling
        end as label
    from (select trait, starts, unnest(range(len(starts) + 1)) as passed from edges)
)

select
    measured.study, focal_id, model, variant, run, number, rule, in_introduction, verdict, measured.trait, source,
    value::bigint as value, coalesce(venue_group, label) as bin, coalesce(place, step)::integer as place
from measured
left join venue_groups using (study, venue)
left join bins
    on bins.trait = measured.trait and value between coalesce(bottom, value) and coalesce(ceiling, value)
order by all
