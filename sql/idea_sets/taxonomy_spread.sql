-- One row per generator and mode or the gold cards, judge and axis: how evenly the labels are spread, and how far
--   from the gold cards' labels. Model-labelled.
-- key: generator, mode, judge, axis
-- generator: The model that wrote the cards; null for the gold cards.
-- mode: `set` or `sampled`; null for the gold cards.
-- axis: `opportunity` or `method`.
-- labelled: The cards with a label.
-- left_out: The cards put to the judge that got none.
-- entropy: The labels' entropy over ln 7, from 0 for one label to 1 for all seven alike; null without labels.
-- tvd: The total variation distance from the gold cards' shares, from 0 to 1; null if either has no labels.
-- jsd: The Jensen-Shannon divergence from them in bits, from 0 to 1; null if either has no labels.
with gold as (
    select study, judge, axis, label, share as gold_share from taxonomy_shares where generator is null
),

terms as (
    select
        study, generator, mode, judge, axis, label, labelled, left_out,
        case when share > 0 then share * ln(1 / share) else share end as surprise,
        abs(share - gold_share) / 2 as variation,
        (
            case when share > 0 then share * log2(2 * share / (share + gold_share)) else share end
            + case when gold_share > 0 then gold_share * log2(2 * gold_share / (share + gold_share)) else gold_share end
        ) / 2 as divergence
    from taxonomy_shares
    left join gold using (study, judge, axis, label)
)

select
    study, generator, mode, judge, axis, labelled, left_out,
    sum(surprise order by label) / ln(7) as entropy,
    sum(variation order by label) as tvd,
    sum(divergence order by label) as jsd
from terms
group by all
order by all
