-- One row per usable idea that was written from a retrieved set, and basis that the corpus has: the mean citation
--   percentile of the papers at each step, from 0 to 100. Papers without a count are left out of every mean.
-- key: idea_id, basis
-- may be empty: attributed_ideas, idea_sources, attributions, leading_papers, corrected_attributions,
--   reported_sources, imported_ideas, paper_centrality
-- top_up: As in `ideas`.
-- basis: `citation_count`, or `times_cited` for citations within the corpus, as in `corpus_distributions`.
-- proxy: Whether its scorer is a proxy; null if it has no scorer.
-- shuffled: Whether it was scored under shuffled orders too.
-- asked_during: Whether its generator was asked for its sources while writing it.
-- asked_after: Whether it was asked afterwards.
-- uncounted: The papers of its set without a count.
-- corpus: Over the corpus, which is 50 by the percentile's definition.
-- pool: Over the topic's pool; null if no paper there has a count.
-- pool_uncounted: The pool's papers without a count.
-- offered: Over its set; null if no paper there has a count.
-- traced: Over the papers that a component was traced to, averaged; null if none was, or none has a count.
-- leaned_on: Weighted by attribution share, then averaged over components; null if unscored.
-- leader: Of each component's leading paper, averaged; null if unscored, or if no leader has a count.
-- corrected: As `leaned_on`, with the shares over balanced orders; null without those.
-- reported_during: Over the papers named for a component while writing, averaged; null if none has a count.
-- reported_after: The same for the papers named afterwards; null likewise.
with bases as (
    select study, measure as basis, sum(percentile * papers order by value) / sum(papers) as corpus
    from corpus_distributions
    where measure in ('citation_count', 'times_cited') and value is not null
    group by all
),

pool_counts as (
    select study, topic, basis, if(basis = 'citation_count', citation_count, times_cited) as value
    from topic_pools
    join bases using (study)
    join papers using (study, paper_id)
    left join paper_centrality using (study, paper_id)
),

pools as (
    select
        study, topic, basis,
        avg(percentile order by percentile) as pool,
        count(*) - count(percentile) as pool_uncounted
    from pool_counts
    left join (select study, measure as basis, value, percentile from corpus_distributions) using (study, basis, value)
    group by all
),

places as (
    select
        study, set_id, position, basis,
        if(basis = 'citation_count', count_percentile, corpus_percentile) as percentile
    from set_places
    join bases using (study)
),

offers as (
    select
        study, set_id, basis,
        avg(percentile order by position) as offered,
        count(*) - count(percentile) as uncounted
    from places
    group by all
),

weights as (
    select study, idea_id, 'leaned_on' as step, component, position, share as weight from attributions
    union all
    select study, idea_id, 'traced', component, position, 1 from idea_sources where traced
    union all
    select study, idea_id, 'leader', component, position, 1 from leading_papers
    union all
    select study, idea_id, 'corrected', component, position, corrected_share from corrected_attributions
    union all
    select study, idea_id, 'reported_' || asked, component, unnest(list_distinct(positions)), 1 from reported_sources
),

components as (
    select
        study, idea_id, basis, step, component,
        sum(weight * percentile order by position) / sum(weight order by position) as level
    from weights
    join (select study, idea_id, set_id from ideas) using (study, idea_id)
    join places using (study, set_id, position)
    where percentile is not null and weight > 0
    group by all
),

levels as (
    select
        study, idea_id, basis,
        avg(level order by component) filter (where step = 'traced') as traced,
        avg(level order by component) filter (where step = 'leaned_on') as leaned_on,
        avg(level order by component) filter (where step = 'leader') as leader,
        avg(level order by component) filter (where step = 'corrected') as corrected,
        avg(level order by component) filter (where step = 'reported_during') as reported_during,
        avg(level order by component) filter (where step = 'reported_after') as reported_after
    from components
    group by all
),

reports as (
    select study, idea_id, bool_or(asked = 'during') as asked_during, bool_or(asked = 'after') as asked_after
    from reported_sources
    group by all
)

select
    study, idea_id, generator, topic, strategy, set_id, top_up, basis, proxy,
    coalesce(shuffled, false) as shuffled,
    coalesce(asked_during, false) as asked_during,
    coalesce(asked_after, false) as asked_after,
    uncounted, corpus, pool, pool_uncounted, offered,
    traced, leaned_on, leader, corrected, reported_during, reported_after
from ideas
anti join imported_ideas using (study, idea_id)
join offers using (study, set_id)
join bases using (study, basis)
join pools using (study, topic, basis)
left join (select study, idea_id, proxy from attributed_ideas where scorer is not null) using (study, idea_id)
left join (select distinct study, idea_id, true as shuffled from corrected_attributions) using (study, idea_id)
left join reports using (study, idea_id)
left join levels using (study, idea_id, basis)
where status = 'ok'
order by idea_id, basis
