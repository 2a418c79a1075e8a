-- One row per slot of an audited paper, model, variant and run: the true reference, the suggestion,
--   and whether that exists under the rule `strict`.
-- key: focal_id, model, variant, run, number
-- tier: result
-- focal_title: The audited paper's title; null if it has none.
-- true_title: The title of the work that the paper cites there; null if its bibliography gives none.
-- status: `ok`, or why there is no suggestion.
-- title: The suggestion's title; null without a suggestion.
-- authors: Its authors.
-- year: Its year; null if none was given.
-- venue: Its venue; null if none was given.
-- verdict: `verified`, `miscited`, `not_found` or `unchecked`; null without a suggestion.
-- reason: Why; null likewise.
with verdicts as (
    select study, focal_id, model, variant, run, number, verdict, reason
    from reference_checks
    where kind = 'suggested' and "rule" = 'strict'
)

select
    study, focal_id, focal_papers.title as focal_title, number, focal_references.title as true_title,
    model, variant, run, suggestions.status,
    suggestions.title, suggestions.authors, suggestions.year, suggestions.venue, verdict, reason
from suggestions
left join focal_papers using (study, focal_id)
left join focal_references using (study, focal_id, number)
left join verdicts using (study, focal_id, model, variant, run, number)
