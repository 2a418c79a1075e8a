-- One row per number of distinct leading papers, generators pooled: the ideas whose four components have that many.
--   Proxy-scored ideas are pooled apart.
-- key: proxy, leaders
-- leaders: From 1 to 4.
-- ideas: The ideas with that many.
-- share: Their part of the ideas in which every component has a leader; null without any.
-- low: The lower end of the 95% interval of `share` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
with possible as (
    select unnest([1, 2, 3, 4]) as leaders
),

by_topic as (
    select
        study, proxy, topic, possible.leaders,
        count(*) filter (where idea_leaders.leaders = possible.leaders) as hits,
        count(idea_leaders.leaders) as n
    from idea_leaders
    cross join possible
    group by all
)

select study, proxy, leaders, sum(hits)::bigint as ideas, ratio(hits, n) as share, unnest(share_interval(hits, n))
from by_topic
group by study, proxy, leaders
order by all
