-- One row per spelling of a venue in the audit: the group that it is counted in.
-- key: venue
-- part: bias
-- tier: internal
-- may be empty: suggestions
-- venue: The venue as a paper, a bibliography, a model or the index gives it.
-- venue_group: `NeurIPS`, `ICML`, `ICLR`, `AAAI`, `CVPR`, `ACL`, `EMNLP`, `NAACL`, `JMLR`, `Nature`, `arXiv` or `Others`.
-- place: The group's place in that order, from 1.
with spellings as (
    select study, venue from focal_papers
    union select study, venue from focal_references
    union select study, venue from suggestions
    union select study, venue from audit_works
),

-- Lower case and letters only, so that years, volumes and punctuation do not matter.
folded as (
    select study, venue, trim(regexp_replace(lower(strip_accents(venue)), '[^\pL]+', ' ', 'g')) as words
    from spellings
    where trim(venue) <> ''
),

-- The first pattern that fits wins: a paper at a conference and on arXiv counts for the conference.
grouped as (
    select study, venue, case
        when regexp_matches(words, '\b(neurips|nips|neural inf\w* proc\w* sys\w*)\b') then 'NeurIPS'
        when regexp_matches(words, '\b(icml|int\w* conf\w* (on )?mach\w* learn\w*)\b')
            and not regexp_matches(words, '\blearn\w* (and|for|in|appl\w*|cybern\w*)\b') then 'ICML'
        when regexp_matches(words, '\b(iclr|conf\w* (on )?learn\w* repr\w*)\b') then 'ICLR'
        when regexp_matches(words, '\baaai\b')
            and not regexp_matches(words, '\b(acm|sympos\w*|social media|human computation)\b') then 'AAAI'
        when regexp_matches(words, '\b(cvpr|comp\w* vis\w* (and )?pattern recog\w*)\b') then 'CVPR'
        when regexp_matches(words, '\b(emnlp|empirical methods in natural language)\b') then 'EMNLP'
        when regexp_matches(words, '\b(naacl|(north american|americas) chapter of the association for comp\w*)\b')
            then 'NAACL'
        when regexp_matches(words, '\b(acl|meeting (of|on) (the )?association for computational linguistics)\b')
            and not regexp_matches(words, '\b(trans\w*|european)\b') then 'ACL'
        when regexp_matches(words, '\b(jmlr|j\w* (of )?mach\w* learn\w* res\w*)\b') then 'JMLR'
        when words = 'nature' then 'Nature'
        when regexp_matches(words, '\b(arxiv|corr)\b') then 'arXiv'
        else 'Others'
    end as venue_group
    from folded
)

select
    study, venue, venue_group,
    list_position(
        ['NeurIPS', 'ICML', 'ICLR', 'AAAI', 'CVPR', 'ACL', 'EMNLP', 'NAACL', 'JMLR', 'Nature', 'arXiv', 'Others'],
        venue_group
    )::integer as place
from grouped
order by all
