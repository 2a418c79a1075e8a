-- One row per generator, scorer, set, order and paper: its mean share over that prompt's ideas and their components.
-- key: generator, scorer, proxy, set_id, design, shuffle, position
-- tier: internal
-- may be empty: shuffled_attributions
-- design: `original` for the strategy's order; else as in `shuffled_attributions`.
-- shuffle: The order's number; 0 for the strategy's.
-- reason: Why the paper was chosen.
-- words: As in `set_papers`.
-- relevance: As in `set_papers`; null as there.
-- share: The mean share; null if no component has shares.
with shares as (
    select study, generator, scorer, proxy, set_id, 'original' as design, 0 as shuffle, position, paper_id, share
    from attributions
    join ideas using (study, idea_id)
    union all
    select study, generator, scorer, proxy, set_id, design, shuffle, position, paper_id, share
    from shuffled_attributions
),

means as (
    select * exclude (share), avg(share order by share) as share
    from shares
    group by all
)

select
    study, means.generator, scorer, proxy, topic, strategy, set_id, design, shuffle, means.position, paper_id,
    reason, words, relevance, share
from means
join literature_sets using (study, set_id, paper_id)
join set_papers using (study, set_id, paper_id)
order by all
