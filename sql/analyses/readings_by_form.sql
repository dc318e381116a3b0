-- Whether a phrase's reading goes with its form, as "heavy metals" is literal where "heavy metal" is mixed.
--
-- Capitals are kept, since they tell names. It takes the studies whose readings are most mixed, or those of one
-- phrase. Needs `study`.

WITH chosen AS (
    SELECT study, phrase, corpus, conditions, method
    FROM studies
    WHERE phrase = lower(setting('phrase', phrase))
    ORDER BY least(literal, idiomatic + names) DESC, phrase, study
    LIMIT setting('top', '10')::integer
)
SELECT phrase, corpus, conditions, method, forms.*
FROM chosen, LATERAL (
    SELECT match AS form, count(score) AS scored, avg(score) AS mean_score,
           count(*) FILTER (WHERE reading = 'literal') AS literal,
           count(*) FILTER (WHERE reading = 'idiomatic') AS idiomatic,
           count(*) FILTER (WHERE reading = 'name') AS names
    FROM occurrence_history o
    WHERE o.study = chosen.study
    GROUP BY match
) forms
ORDER BY phrase, corpus, conditions, method, scored DESC, form;
