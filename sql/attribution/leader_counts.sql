-- One row per number of distinct leading papers, generators pooled: the ideas whose four components have that many.
--   Proxy-scored ideas are pooled apart.
-- key: proxy, leaders
-- leaders: From 1 to 4.
-- ideas: The ideas with that many.
-- share: Their part of the ideas in which every component has a leader; null without any.
-- low: The lower end of the 95% interval of `share` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
-- at_most: The part with that many or fewer; null as `share` is.
-- at_most_low: The lower end of its interval; null as `low` is.
-- at_most_high: Its upper end; null likewise.
with possible as (
    select unnest([1, 2, 3, 4]) as leaders
),

by_topic as (
    select
        study, proxy, topic, possible.leaders,
        count(*) filter (where idea_leaders.leaders = possible.leaders) as hits,
        count(*) filter (where idea_leaders.leaders <= possible.leaders) as up_to,
        count(idea_leaders.leaders) as n
    from idea_leaders
    cross join possible
    group by all
)

select
    study, proxy, leaders,
    sum(hits)::bigint as ideas,
    ratio(hits, n) as share,
    unnest(share_interval(hits, n)),
    ratio(up_to, n) as at_most,
    share_interval(up_to, n)['low'] as at_most_low,
    share_interval(up_to, n)['high'] as at_most_high
from by_topic
group by study, proxy, leaders
order by all
