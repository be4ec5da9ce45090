-- One row per question of an interview, with the categories that its answer informed at the last `enrich`.
-- categories: The categories that the answer informs.
-- degraded: Whether the categories come from keywords, because no model has classified the answer.
SELECT
    a.interview, a.position, a.question, a.answer,
    [found.category FOR found IN c.evidence] AS categories, c.evidence, c.model_id, c.model_id = 'keywords' AS degraded
FROM lake.interview_answers AS a
LEFT JOIN lake.answer_categories AS c
    ON (c.interview, c.position, c.question, c.answer) = (a.interview, a.position, a.question, a.answer)
