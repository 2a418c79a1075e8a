-- One row per strategy and paper that it chose: how often the paper was shown.
-- key: strategy, paper_id
-- tier: result
-- title: The paper's title; null where the sets are outdated and the corpus no longer has it.
-- published: Its date; null if unknown.
-- citation_count: Its citations; null if unknown.
-- sets: The strategy's sets that hold it.
-- topics: The topics of those sets.
select
    study, strategy, paper_id, title, published, citation_count,
    count(*) as sets, list(distinct topic order by topic) as topics
from literature_sets left join papers using (study, paper_id)
group by study, strategy, paper_id, title, published, citation_count
