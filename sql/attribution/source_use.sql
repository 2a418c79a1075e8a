-- One row per generator and strategy, and pooled over either: the share of ideas that are traced to a paper of their
--   set. It says how much a model uses its literature at all. Proxy-scored ideas are pooled apart.
-- key: generator, strategy, proxy
-- tier: result
-- generator: The model that wrote the ideas; null for all of them pooled.
-- strategy: The retrieval strategy; null for all of them pooled.
-- topics: The topics with scored ideas: the n of the interval.
-- ideas: The scored ideas, top-ups included.
-- left_out: The attributed ideas whose tracing failed.
-- traced: The ideas with a traced paper.
-- several: Those with more than one.
-- share: `traced` over `ideas`; null without ideas.
-- low: The lower end of the 95% interval of `share` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
-- controls: The ideas that were scored against these sets without having seen them.
-- controls_traced: Those that were traced all the same.
with scored as (
    select study, generator, strategy, proxy, topic, status, sources, null as falsely from traced_ideas
    union all
    select study, generator, strategy, proxy, topic, null, null, traced from control_traces
),

by_topic as (
    select
        study, generator, strategy, proxy, topic,
        count(sources) as n,
        count(status) - count(sources) as left_out,
        count(*) filter (where sources > 0) as hits,
        count(*) filter (where sources > 1) as several,
        count(falsely) as controls,
        count(*) filter (where falsely) as controls_traced
    from scored
    group by study, proxy, topic, cube (generator, strategy)
)

select
    study, generator, strategy, proxy,
    units_of(n) as topics,
    sum(n)::bigint as ideas,
    sum(left_out)::bigint as left_out,
    sum(hits)::bigint as traced,
    sum(several)::bigint as several,
    ratio(hits, n) as share,
    unnest(share_interval(hits, n)),
    sum(controls)::bigint as controls,
    sum(controls_traced)::bigint as controls_traced
from by_topic
group by study, generator, strategy, proxy
order by all
