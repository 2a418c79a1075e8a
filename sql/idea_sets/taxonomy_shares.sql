-- One row per generator and mode or the gold cards, judge, axis and label that the judge gave to any card.
--   Model-labelled.
-- key: generator, mode, judge, axis, label
-- generator: The model that wrote the cards; null for the gold cards.
-- mode: `set` or `sampled`; null for the gold cards.
-- axis: `opportunity` or `method`.
-- label: One of the axis's seven.
-- cards: The cards with this label.
-- labelled: The cards with any label on this axis.
-- left_out: The cards put to the judge that got none.
-- share: `cards` over `labelled`; null if none was labelled.
-- check shares_sum_to_one: The labels divide the labelled cards between them.
--   select study, generator, mode, judge, axis from taxonomy_shares
--   group by all having abs(sum(share) - 1) > 1e-9
with labels as (
    select
        study, cards.generator, cards.mode, judge, axis,
        case when card_labels.status = 'ok' then label end as label
    from card_labels
    left join cards using (study, card_id)
),

given as (
    select distinct study, judge, axis, label as kind from labels where label is not null
)

select
    study, generator, mode, judge, axis,
    kind as label,
    count(*) filter (where labels.label = kind) as cards,
    count(labels.label) as labelled,
    count(*) - count(labels.label) as left_out,
    count(*) filter (where labels.label = kind) / nullif(count(labels.label), 0) as share
from labels
join given using (study, judge, axis)
group by study, generator, mode, judge, axis, kind
order by all
