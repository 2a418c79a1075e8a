-- One row per cell with literature, embedder, view and measure: its diversity beside that of `none` for the same
--   generator and topic. A study without `none` has no rows.
-- key: generator, topic, strategy, embedder, view, measure
-- embedder: The model that made the embeddings; null if no idea was embedded.
-- measure: `within_set`, `between_set`, `overall`, `nearest_neighbour` or `vendi`.
-- ideas: The ideas measured in the cell.
-- baseline_ideas: The ideas measured under `none`.
-- value: The cell's diversity; null if it has too few ideas.
-- baseline: The diversity under `none`; null if that has too few ideas.
-- difference: `value` minus `baseline`; null if either is.
with measures as (
    select study, generator, topic, strategy, embedder, view, ideas, measure, value
    from diversity
    unpivot include nulls (value for measure in (within_set, between_set, overall, nearest_neighbour, vendi))
)

select
    cell.study, cell.generator, cell.topic, cell.strategy, cell.embedder, cell.view, cell.measure, cell.ideas,
    control.ideas as baseline_ideas,
    cell.value,
    control.value as baseline,
    cell.value - control.value as difference
from measures as cell
join measures as control
    on control.study = cell.study
    and control.generator = cell.generator
    and control.topic = cell.topic
    and control.embedder is not distinct from cell.embedder
    and control.view = cell.view
    and control.measure = cell.measure
where control.strategy = 'none' and cell.strategy <> 'none'
order by all
