-- One row per idea chosen for attribution and component of it. An imported text has one component, `response`.
-- key: idea_id, component
-- tier: internal
select
    study, idea_id,
    unnest(if(format = 'text', ['response'], ['motivation', 'core_idea', 'approach', 'validation'])) as component
from ideas
semi join attributed_ideas using (study, idea_id)
order by all
