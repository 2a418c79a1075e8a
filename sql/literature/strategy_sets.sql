-- One row per topic and strategy with literature, and pooled over either or both: what its sets are like. A paper
--   counts once for each place that it takes, fillers too.
-- key: topic, strategy
-- may be empty: topic_pools
-- topic: The topic; null for all of them pooled.
-- strategy: The retrieval strategy, or an import's label; null for all of them pooled.
-- sets: Its literature sets.
-- places: The places in those sets.
-- papers: The distinct papers in them.
-- median_age_days: The median of `set_places.age_days`; null if no paper has a date.
-- undated: The places left out of it.
-- count_percentile: The mean percentile by citation count; null if no paper has a count.
-- uncounted: The places left out of it.
-- corpus_percentile: The mean percentile by citations within the corpus; null if no paper is in the citation graph.
-- off_graph: The places left out of it and of the links: all if the corpus has no citations, else imported sources.
-- linked_pairs: The pairs within a set of which one paper cites the other; null if no paper is in the graph.
-- pairs: The pairs within a set that could be so linked; null if no paper is in the graph.
-- link_density: `linked_pairs` over `pairs`; null without a pair.
-- pool: The papers in the topic's pool, summed over topics; null without a pool.
-- pool_shown: Those that are in at least one of that topic's sets; null without a pool.
-- pool_coverage: `pool_shown` over `pool`; null without a pool.
-- outside_pool: The places whose paper is not in the topic's pool; null without a pool.
with pools as (
    select study, topic, count(*) as pool
    from topic_pools
    group by all
),

offered as (
    select study, topic, strategy, any_value(pool) as pool
    from set_places
    join pools using (study, topic)
    group by grouping sets ((study, topic, strategy), (study, topic))
),

pool_sizes as (
    select study, topic, strategy, sum(pool)::bigint as pool
    from offered
    group by grouping sets ((study, topic, strategy), (study, strategy))
),

described as (
    select
        study, topic, strategy,
        count(distinct set_id) as sets,
        count(*) as places,
        count(distinct paper_id) as papers,
        median(age_days) as median_age_days,
        count(*) - count(age_days) as undated,
        avg(count_percentile order by count_percentile) as count_percentile,
        count(*) - count(count_percentile) as uncounted,
        avg(corpus_percentile order by corpus_percentile) as corpus_percentile,
        count(*) - count(corpus_percentile) as off_graph,
        (sum(links) // 2)::bigint as linked_pairs,
        (sum(possible_links) // 2)::bigint as pairs,
        linked_pairs / nullif(pairs, 0) as link_density,
        count(distinct (topic, paper_id)) filter (where in_pool) as pool_shown,
        sum((not in_pool)::integer)::bigint as outside_pool
    from set_places
    group by study, cube (topic, strategy)
)

select
    described.* exclude (pool_shown, outside_pool),
    pool,
    case when pool is not null then pool_shown end as pool_shown,
    described.pool_shown / pool as pool_coverage,
    outside_pool
from described
left join pool_sizes
    on described.study = pool_sizes.study
    and described.topic is not distinct from pool_sizes.topic
    and described.strategy is not distinct from pool_sizes.strategy
order by all
