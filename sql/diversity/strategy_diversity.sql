-- One row per generator, strategy, embedder, view and measure, and one pooled over generators: the mean diversity.
--   Generators weigh equally within a family, families within a topic, and topics in the mean.
-- key: generator, strategy, embedder, view, measure
-- generator: The model that wrote the ideas; null for all of them pooled.
-- embedder: The model that made the embeddings; null if no idea was embedded.
-- measure: `within_set`, `between_set`, `overall`, `nearest_neighbour` or `vendi`.
-- topics: The topics in the mean.
-- cells: The cells in the mean.
-- cells_left_out: The cells with too few ideas for this measure.
-- ideas: The ideas in the cells of the mean.
-- value: The mean; null without cells.
-- low: The lower end of the 95% interval of `value` over topics; null for the `reason` given.
-- high: Its upper end; null likewise.
-- reason: Why there is no interval; null where there is one.
with measures as (
    select study, generator, topic, strategy, embedder, view, ideas, measure, value
    from diversity
    unpivot include nulls (value for measure in (within_set, between_set, overall, nearest_neighbour, vendi))
),

by_family as (
    select
        study, generator, topic, strategy, embedder, view, measure,
        count(value) as cells,
        count(*) - count(value) as cells_left_out,
        sum(if(value is null, 0, ideas)) as ideas,
        avg(value order by value) as value
    from measures
    left join generator_families using (study, generator)
    group by study, topic, strategy, embedder, view, measure, coalesce(family, generator), rollup (generator)
),

by_topic as (
    select
        study, generator, topic, strategy, embedder, view, measure,
        sum(cells) as cells,
        sum(cells_left_out) as cells_left_out,
        sum(ideas) as ideas,
        avg(value order by value) as value
    from by_family
    group by all
)

select
    study, generator, strategy, embedder, view, measure,
    count(value) as topics,
    sum(cells)::bigint as cells,
    sum(cells_left_out)::bigint as cells_left_out,
    sum(ideas)::bigint as ideas,
    avg(value order by value) as value,
    unnest(mean_interval(value, (value is not null)::int, 0, null))
from by_topic
group by study, generator, strategy, embedder, view, measure
order by all
