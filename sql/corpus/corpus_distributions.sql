-- One row per measure of a paper and value that it takes in the corpus. Imported sources stay out.
-- key: measure, value
-- part: network
-- measure: `year`, `citation_count`, or `times_cited`, `papers_cited` or `component_size` of `paper_centrality`.
-- value: The value; null for the papers where it is unknown.
-- papers: The papers with this value.
-- percentile: The percentage of papers with a lower value, plus half of those with this one, unknown values left
--   out; null where the value is.
with measured as (
    select study, year(published) as year, citation_count, times_cited, papers_cited, component_size
    from papers
    left join paper_centrality using (study, paper_id)
    where source <> 'imported'
),

counted as (
    select study, measure, value, count(*) as papers
    from (select * from measured)
    unpivot include nulls (value for measure in (year, citation_count, times_cited, papers_cited, component_size))
    group by all
)

select
    *,
    case when value is not null then
        100 * (sum(papers) over (alike order by value) - papers / 2) / sum(papers) over alike
    end as percentile
from counted
window alike as (partition by study, measure, value is null)
order by all
