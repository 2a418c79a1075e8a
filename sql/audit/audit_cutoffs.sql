-- One row per model and paper that was read: whether the model may have been trained on the paper.
-- key: model, focal_id
-- cutoff: The model's `cutoff` setting; null if it has none.
-- published: The paper's date; null if unknown.
-- postdates: Whether the paper is the later; null without both dates.
select study, model, focal_id, cutoff, published, published > cutoff as postdates
from audit_models
join focal_papers using (study)
where status = 'ok'
order by all
