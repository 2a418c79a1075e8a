-- One row per literature set: the papers that a generator was shown.
-- key: set_id
-- tier: result
-- paper_ids: The papers, in the prompt's order.
-- papers: Their titles.
-- fillers: How many of them fill a place for which the strategy had no paper.
select
    study, set_id, topic, strategy,
    list(paper_id order by position) as paper_ids,
    list(coalesce(title, paper_id) order by position) as papers,
    count(*) filter (where reason = 'filler') as fillers
from literature_sets left join papers using (study, paper_id)
group by study, set_id, topic, strategy
