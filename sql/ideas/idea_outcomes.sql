-- One row per generator, strategy and status that occurred, top-ups apart: what became of the ideas asked for.
-- key: generator, strategy, top_up, status
-- top_up: True for ideas added only for attribution.
-- status: As in `ideas`.
-- ideas: The ideas with this status.
-- asked: The ideas asked for, whatever their status.
-- share: `ideas` over `asked`.
with outcomes as (
    select study, generator, strategy, top_up, status, count(*) as ideas
    from ideas
    group by all
)

select
    *,
    (sum(ideas) over (partition by study, generator, strategy, top_up))::bigint as asked,
    ideas / asked as share
from outcomes
order by all
