-- One row per generator, scorer, design, set size and position: the mean share there when the order is shuffled.
-- key: generator, scorer, proxy, design, papers, position
-- design: As in `shuffled_attributions`.
-- papers: The papers in a set.
-- components: The components in the mean, each counted once for every order.
-- left_out: Those that have no shares.
-- share: The mean share; null without components.
with sized as (
    select *, max(position) over (partition by study, set_id) as papers
    from shuffled_attributions
)

select
    study, generator, scorer, proxy, design, papers, position,
    count(share) as components,
    count(*) - count(share) as left_out,
    avg(share order by share) as share
from sized
group by study, generator, scorer, proxy, design, papers, position
order by all
