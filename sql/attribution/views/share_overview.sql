-- One row per attributed idea, component and paper: the paper's share, with both titles.
-- key: idea_id, scorer, component, position
-- tier: result
-- generator: The model that wrote the idea; null where the share is outdated and the idea has been replaced.
-- topic: Its topic; null likewise.
-- strategy: Its strategy; null likewise.
-- idea_title: Its title; null likewise, and for an imported text.
-- paper_title: The paper's title; null if the corpus no longer has it.
-- share: The paper's part of what moves the component, from 0 to 1; null if no paper moves it.
select
    study, idea_id, generator, topic, strategy, ideas.title as idea_title, scorer, proxy, component,
    position, paper_id, papers.title as paper_title, share
from attributions
left join ideas using (study, idea_id)
left join papers using (study, paper_id)
