-- One row per source of the corpus, and one for all of them: its size and its gaps. Imported sources stay out.
-- key: source
-- part: network
-- tier: result
-- source: As in `papers`; null for the whole corpus.
-- papers: Its papers.
-- without_abstract: Those without an abstract.
-- without_date: Those without a date.
-- without_count: Those without a `citation_count`.
-- oldest: The earliest date; null if there is none.
-- newest: The latest date; null if there is none.
-- citations: The citations from its papers to any in the corpus; null if the corpus has none.
-- isolated: Its papers that neither cite nor are cited; null if the corpus has no citations.
-- graph_components: The components that hold its papers, isolated ones too; null if the corpus has no citations.
-- in_largest_component: Its papers in the corpus's largest component; null if the corpus has no citations.
select
    study, source,
    count(*) as papers,
    count(*) filter (where abstract is null) as without_abstract,
    count(*) - count(published) as without_date,
    count(*) - count(citation_count) as without_count,
    min(published) as oldest,
    max(published) as newest,
    sum(papers_cited)::bigint as citations,
    sum((component_size = 1)::integer)::bigint as isolated,
    nullif(count(distinct graph_component), 0) as graph_components,
    sum((graph_component = 1)::integer)::bigint as in_largest_component
from papers
left join paper_centrality using (study, paper_id)
where source <> 'imported'
group by grouping sets ((study, source), (study))
order by all
