-- One row per set size, curve and place: the mean share there, with generators and components pooled.
--   Proxy-scored ideas are pooled apart.
-- key: proxy, papers, curve, place
-- may be empty: shuffled_positions
-- papers: The papers in a set.
-- curve: `rank` for sorted shares, `position` for the strategy's order, or a design of `shuffled_positions`.
-- place: The rank or the position, from 1.
-- components: The components of ideas in the mean.
-- left_out: Those that have no shares.
-- share: The mean share; null without components.
with means as (
    select study, proxy, papers, 'rank' as curve, rank as place, ideas as components, left_out, share
    from share_profile
    union all
    select study, proxy, papers, 'position', position, ideas, left_out, share
    from position_shares
    union all
    select study, proxy, papers, design, position, components, left_out, share
    from shuffled_positions
)

select
    study, proxy, papers, curve, place,
    sum(components)::bigint as components,
    sum(left_out)::bigint as left_out,
    sum(share * components order by share, components) / nullif(sum(components), 0) as share
from means
group by study, proxy, papers, curve, place
order by all
