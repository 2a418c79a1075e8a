-- One row per table, model and status other than `ok`: how many ideas, attributions, verdicts, suggestions or cards
--   are unusable, and why.
-- key: table_name, model, status
-- tier: result
-- table_name: The table that holds them.
-- model: The generator, the scorer or the judge; null where there is no scorer.
-- status: What became of them.
-- failures: How many they are.
-- total: All of the model's in that table.
-- example: What went wrong with one of them; null if no more is known.
with outcomes as (
    select study, 'ideas' as table_name, generator as model, status, detail from ideas
    union all select study, 'attributed_ideas', scorer, status, detail from attributed_ideas
    union all select study, 'traced_ideas', scorer, status, detail from traced_ideas
    union all select study, 'judge_scores', judge, status, detail
        from judge_scores anti join (select study, metric from metrics where part_of is not null) using (study, metric)
    union all select study, 'suggestions', model, status, detail from suggestions
    union all select study, 'cards', generator, status, detail from cards
)

select
    study, table_name, model, status, count(*) as failures,
    (sum(count(*)) over (partition by study, table_name, model))::bigint as total, min(detail) as example
from outcomes
group by study, table_name, model, status
qualify status <> 'ok'
