-- One row per number of distinct leading papers, generators pooled: the ideas whose four components have that many.
--   Proxy-scored ideas are pooled apart.
-- key: proxy, leaders
-- leaders: From 1 to 4.
-- ideas: The ideas with that many.
-- share: Their part of the ideas in which every component has a leader; null without any.
with possible as (
    select unnest([1, 2, 3, 4]) as leaders
),

counted as (
    select
        study, proxy, possible.leaders,
        count(*) filter (where idea_leaders.leaders = possible.leaders) as ideas
    from idea_leaders
    cross join possible
    group by all
)

select study, proxy, leaders, ideas, ideas / nullif(sum(ideas) over (partition by study, proxy), 0) as share
from counted
order by all
