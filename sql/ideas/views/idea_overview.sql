-- One row per idea: its text, its arm, its papers' titles, and each score in a column.
--   A score is the mean over the judges that gave one. A metric of your own has a column under its name.
-- key: idea_id
-- tier: result
-- sample: The idea's number in its group, from 1.
-- top_up: True for an idea added only for attribution, which the statistics leave out.
-- status: `ok`, or why the idea is unusable.
-- title: The title. All five fields are null for an unusable idea or an imported text.
-- motivation: The problem and why it matters; null likewise.
-- core_idea: The central contribution; null likewise.
-- approach: How it would be carried out; null likewise.
-- validation: How it would be evaluated; null likewise.
-- text: The whole of an imported text; null for any other idea.
-- papers: The titles of the papers that it was written from, in the prompt's order.
--   Null where the idea is outdated and its literature set has been replaced.
-- quality: The mean of the next four, from 1 to 10; null if unscored.
-- validity: From 1 to 10; null if unscored.
-- feasibility: From 1 to 10; null if unscored.
-- significance: From 1 to 10; null if unscored.
-- clarity: From 1 to 10; null if unscored.
-- local_novelty: Against its papers, from 1 to 5; null if unscored.
-- global_novelty: Against prior work, from 1 to 5; null if unscored.
with sets as (
    select study, set_id, list(coalesce(title, paper_id) order by position) as titles
    from literature_sets left join papers using (study, paper_id)
    group by study, set_id
),

scores as (
    select
        study, idea_id,
        avg(score) filter (where metric = 'quality') as quality,
        avg(score) filter (where metric = 'validity') as validity,
        avg(score) filter (where metric = 'feasibility') as feasibility,
        avg(score) filter (where metric = 'significance') as significance,
        avg(score) filter (where metric = 'clarity') as clarity,
        avg(score) filter (where metric = 'local_novelty') as local_novelty,
        avg(score) filter (where metric = 'global_novelty') as global_novelty
        /* own metrics */
    from judge_scores
    group by study, idea_id
)

select
    study, idea_id, generator, topic, strategy, set_id, sample, top_up, status,
    title, motivation, core_idea, approach, validation,
    case when ideas.format = 'text' then ideas.reply end as text,
    case when study not in (select study from outdated_subjects where subject = 'ideas' and not joinable)
        then coalesce(sets.titles, [])
    end as papers,
    scores.* exclude (study, idea_id)
from ideas
left join sets using (study, set_id)
left join scores using (study, idea_id)
