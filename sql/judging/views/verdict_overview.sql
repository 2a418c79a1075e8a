-- One row per judged idea, judge and metric: the score and the judge's reason, with the idea's title and arm.
-- key: idea_id, judge, metric
-- tier: result
-- generator: The model that wrote the idea; null where the verdict is outdated and the idea has been replaced.
-- topic: Its topic; null likewise.
-- strategy: Its strategy; null likewise.
-- title: Its title; null likewise, and for an imported text.
-- status: `ok`, or why there is no score.
-- score: On the metric's scale; null if unscored.
-- rationale: The judge's reason, or an `hf` judge's probabilities; null without either.
select study, idea_id, generator, topic, strategy, title, judge, metric, judge_scores.status, score, rationale
from judge_scores left join ideas using (study, idea_id)
