-- One row per attributed idea, component and paper of its set: how far removing the paper moves the component's text.
-- key: idea_id, scorer, component, position
-- tokens: The component's content tokens.
-- jsd: Their mean Jensen-Shannon divergence, in nats; null if the component has no tokens.
-- share: The paper's part of the component's `jsd`, from 0 to 1; null if no paper moves the component at all.
-- check shares_sum_to_one: A component's shares sum to 1, or are all null.
--   select idea_id, scorer, component from attributions group by all
--   having count(share) > 0 and (count(share) < count(*) or not abs(sum(share) - 1) < 1e-9)
-- check one_divergence_per_paper: Every token has one divergence for each paper of its idea's set.
--   with sizes as (select idea_id, scorer, max(position) as papers from attributions group by all)
--   select distinct idea_id from token_attributions left join sizes using (idea_id, scorer)
--   where list_count(jsd) is distinct from papers
with divergences as (
    select study, idea_id, scorer, component, generate_subscripts(jsd, 1) as position, unnest(jsd) as jsd
    from token_attributions
    where component is not null
),

means as (
    -- Decimals add exactly, so the mean does not depend on the order in which threads meet the rows.
    select
        study, idea_id, scorer, component, position,
        count(*) as tokens,
        avg(jsd::double::decimal(18, 17)) as jsd
    from divergences
    group by all
),

scored as (
    select distinct study, idea_id, scorer, proxy
    from token_attributions
),

expected as (
    select scored.*, component, literature_sets.paper_id, literature_sets.position
    from scored
    join ideas using (study, idea_id)
    join literature_sets using (study, set_id)
    join idea_components using (study, idea_id)
),

totals as (
    select study, idea_id, scorer, component, sum(jsd order by position) as total
    from means
    group by all
)

select
    study, idea_id, scorer, proxy, component, paper_id, position,
    coalesce(tokens, 0) as tokens,
    jsd,
    jsd / nullif(total, 0) as share
from expected
left join means using (study, idea_id, scorer, component, position)
left join totals using (study, idea_id, scorer, component)
order by idea_id, scorer, component, position
