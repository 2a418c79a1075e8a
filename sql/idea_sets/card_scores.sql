-- One row per card, way of measuring and measure of single cards, whether or not the card could be measured.
-- key: card_id, measured_by, basis, measure
-- tier: internal
-- place: The card's place in its set.
-- measured_by: The judge, embedder or scorer; null for `words`.
-- basis: `judged`, `embedding`, `attribution` or `counted`.
-- measure: `words`, `quality`, `win_rate`, `matched_win_rate`, `grounding` or `grounding_chance`.
-- value: The card's value; null for want of the card, of a gold card or of a verdict.
-- status: The card's status in `cards`.
-- has_gold: Whether its instance has a gold card.
with measured as (
    select
        study, card_id, null as measured_by, 'counted' as basis, 'words' as measure,
        if(status = 'ok', words, null) as value
    from cards
    union all
    select study, card_id, judge, 'judged', 'quality', quality from card_wins where length = 'written'
    union all
    select study, card_id, judge, 'judged', if(length = 'written', 'win_rate', 'matched_win_rate'), win from card_wins
    union all
    select study, card_id, embedder, 'embedding', 'quality', similarity from card_similarity
    union all
    select study, card_id, measured_by, basis, 'grounding', if(status = 'ok', grounding, null) from card_grounding
    union all
    select study, card_id, measured_by, basis, 'grounding_chance', if(status = 'ok', chance, null)
    from card_grounding
    where basis = 'attribution'
),

-- A judge or an embedder measures all generators, and a scorer only its own.
measures as (
    select distinct study, if(basis = 'attribution', generator, null) as only_of, measured_by, basis, measure
    from measured join cards using (study, card_id)
)

select
    c.study, card_set_id, generator, mode, c.instance_id, c.card_id, place, m.measured_by, m.basis, m.measure,
    value::double as value, c.status, i.claim is not null as has_gold
from cards c
join instances i on (i.study, i.instance_id) = (c.study, c.instance_id)
join measures m on m.study = c.study and coalesce(only_of = generator, true)
left join measured v
    on v.study = c.study and v.card_id = c.card_id and v.basis = m.basis and v.measure = m.measure
    and v.measured_by is not distinct from m.measured_by
order by all
