-- One row per literature set and paper in it: how old, how cited and how linked the paper is. An imported source
--   that is not in the corpus has none of these.
-- key: set_id, position
-- may be empty: citations, paper_centrality, corpus_profile, corpus_distributions, topic_pools
-- age_days: The days from its date to that of the corpus's newest paper; null without a date.
-- count_percentile: The percentile of its `citation_count` among the corpus's papers that have one; null without one.
-- corpus_percentile: The percentile of its citations within the corpus, which `most_cited` falls back on, among all
--   the corpus's papers; null if the corpus has no citations.
-- links: The set's other papers that it cites or is cited by; null if the corpus has no citations.
-- possible_links: The set's other papers that are in the corpus; null where `links` is.
-- in_pool: Whether it is in the topic's pool; null if the topic has none.
with places as (
    select study, topic, strategy, set_id, position, paper_id, published, citation_count, times_cited
    from literature_sets
    left join (select study, paper_id, published, citation_count from papers where source <> 'imported')
        using (study, paper_id)
    left join paper_centrality using (study, paper_id)
),

among_shown as materialized (
    select distinct study, least(citing_id, cited_id) as paper_id, greatest(citing_id, cited_id) as other_id
    from citations
    where (study, citing_id) in (select study, paper_id from places where times_cited is not null)
        and (study, cited_id) in (select study, paper_id from places where times_cited is not null)
),

linked_pairs as (
    select study, set_id, unnest([paper_id, other_id]) as paper_id
    from literature_sets
    join among_shown using (study, paper_id)
    semi join (select study, set_id, paper_id as other_id from literature_sets) using (study, set_id, other_id)
),

linked as (
    select study, set_id, paper_id, count(*) as neighbours
    from linked_pairs
    group by all
),

by_count as (
    select study, value as citation_count, percentile as count_percentile
    from corpus_distributions
    where measure = 'citation_count'
),

by_corpus as (
    select study, value as times_cited, percentile as corpus_percentile
    from corpus_distributions
    where measure = 'times_cited'
)

select
    study, topic, strategy, set_id, position, paper_id,
    date_diff('day', published, newest) as age_days,
    count_percentile,
    corpus_percentile,
    case when times_cited is not null then coalesce(neighbours, 0) end as links,
    case when times_cited is not null then count(times_cited) over (partition by study, set_id) - 1 end
        as possible_links,
    case when has_pool then topic_pools.rank is not null end as in_pool
from places
left join (select study, newest from corpus_profile where source is null) using (study)
left join by_count using (study, citation_count)
left join by_corpus using (study, times_cited)
left join linked using (study, set_id, paper_id)
left join (select distinct study, topic, true as has_pool from topic_pools) using (study, topic)
left join topic_pools using (study, topic, paper_id)
order by all
