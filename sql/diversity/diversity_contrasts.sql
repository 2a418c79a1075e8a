-- One row per cell with literature, embedder, view and measure: its diversity beside that of `none` for the same
--   generator and topic. A study without `none` has no rows.
-- key: generator, topic, strategy, embedder, view, measure
-- embedder: The model that made the embeddings; null if no idea was embedded.
-- measure: `within_set`, `between_set`, `overall`, `nearest_neighbour` or `vendi`.
-- ideas: The ideas measured in the cell.
-- baseline_ideas: The ideas measured under `none`.
-- size: The number of ideas at which `nearest_neighbour` and `vendi` are compared: that of the smaller cell.
--   It is null for the other measures, which do not move with it.
-- value: The cell's diversity; null if it, or at equal `size` either cell, has too few ideas.
-- baseline: The diversity under `none`; null likewise.
-- difference: `value` minus `baseline`; null if either is.
with measures as (
    select study, generator, topic, strategy, embedder, view, null::bigint as size, measure, value
    from diversity
    unpivot include nulls (value for measure in (within_set, between_set, overall))
    union all
    select study, generator, topic, strategy, embedder, view, size, measure, value
    from subsampled_diversity
    unpivot (value for measure in (nearest_neighbour, vendi))
),

pairs as (
    select
        cell.study, cell.generator, cell.topic, cell.strategy, cell.embedder, cell.view,
        unnest(['within_set', 'between_set', 'overall', 'nearest_neighbour', 'vendi']) as measure,
        cell.ideas,
        control.ideas as baseline_ideas
    from diversity as cell
    join diversity as control
        on control.study = cell.study
        and control.generator = cell.generator
        and control.topic = cell.topic
        and control.embedder is not distinct from cell.embedder
        and control.view = cell.view
    where control.strategy = 'none' and cell.strategy <> 'none'
),

sized as (
    select *, if(measure in ('nearest_neighbour', 'vendi'), least(ideas, baseline_ideas), null) as size
    from pairs
)

select sized.*, cell.value, control.value as baseline, cell.value - control.value as difference
from sized
left join measures as cell
    on (cell.study, cell.generator, cell.topic, cell.strategy, cell.embedder, cell.view, cell.measure)
    = (sized.study, sized.generator, sized.topic, sized.strategy, sized.embedder, sized.view, sized.measure)
    and cell.size is not distinct from sized.size
left join measures as control
    on (control.study, control.generator, control.topic, control.strategy, control.embedder, control.view, control.measure)
    = (sized.study, sized.generator, sized.topic, 'none', sized.embedder, sized.view, sized.measure)
    and control.size is not distinct from sized.size
order by all
