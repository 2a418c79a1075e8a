-- One row per idea and paper that it is traced to, with both titles. An idea in which no paper stands out has no row.
-- key: idea_id, scorer, position
-- tier: result
-- generator: The model that wrote the idea.
-- topic: Its topic.
-- strategy: Its strategy.
-- idea_title: Its title; null for an imported text, and where the trace is outdated and the idea has been replaced.
-- paper_title: The paper's title; null if the corpus no longer has it.
-- evidence: The evidence in the whole idea, in nats.
-- components: The components that show it, strongest first.
select
    study, idea_id, traced_ideas.generator, traced_ideas.topic, traced_ideas.strategy, ideas.title as idea_title,
    scorer, proxy, position, paper_id, papers.title as paper_title,
    idea_evidence as evidence,
    list(component order by idea_sources.evidence desc, component) as components
from idea_sources
join traced_ideas using (study, idea_id, scorer, proxy)
left join ideas using (study, idea_id)
left join papers using (study, paper_id)
where traced
group by all
