-- One row per strategy with literature: how much of its sets is filler, taken where the strategy ran dry.
-- key: strategy
-- sets: Its literature sets, over all topics.
-- sets_with_fillers: Those with at least one filler.
-- papers: The places in those sets.
-- fillers: The places that hold a filler.
-- share: `fillers` over `papers`.
select
    study, strategy,
    count(distinct set_id) as sets,
    count(distinct set_id) filter (where reason = 'filler') as sets_with_fillers,
    count(*) as papers,
    count(*) filter (where reason = 'filler') as fillers,
    fillers / papers as share
from literature_sets
group by study, strategy
order by all
