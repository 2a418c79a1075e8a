-- One row per card: its text, the paper whose sources it was written from, and its mean verdicts over the judges.
-- key: card_id
-- tier: result
-- target_title: The title of the instance's hidden paper; null if it has none.
-- place: The card's place in its set, from 1.
-- status: `ok`, or the cause of its failure.
-- gap: The problem gap; null for a failed card.
-- claim: The core claim; null likewise.
-- method: The method; null likewise.
-- quality: Its judged quality, as in `card_scores`; null if no judge gave one.
-- win_rate: How often it was preferred to the gold card; null likewise.
with scores as (
    select
        study, card_id,
        avg(value) filter (where measure = 'quality') as quality,
        avg(value) filter (where measure = 'win_rate') as win_rate
    from card_scores
    where basis = 'judged'
    group by study, card_id
)

select
    study, card_id, card_set_id, generator, mode, instance_id, instances.title as target_title, place,
    cards.status, cards.gap, cards.claim, cards.method, quality, win_rate
from cards
left join instances using (study, instance_id)
left join scores using (study, card_id)
