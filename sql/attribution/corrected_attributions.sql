-- One row per attributed idea, component and paper: its share, beside its mean share over balanced orders of the set.
-- key: idea_id, scorer, component, position
-- share: As in `attributions`; null as there.
-- orders: The orders under which the component has shares.
-- corrected_share: The mean over the orders; null if one of them has none, as the rest would not be balanced.
with over_orders as (
    select
        study, idea_id, scorer, component, paper_id,
        count(share) as orders,
        case when count(share) = count(*) then avg(share order by shuffle) end as corrected_share
    from shuffled_attributions
    where design = 'rescored'
    group by all
)

select study, idea_id, scorer, proxy, component, paper_id, position, share, orders, corrected_share
from attributions
join over_orders using (study, idea_id, scorer, component, paper_id)
order by idea_id, scorer, component, position
