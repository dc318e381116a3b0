-- How a phrase's readings change with the year, or with any other field of the documents.
--
-- It takes the studies whose readings are most mixed, or those of one phrase. Needs `study`.

WITH chosen AS (
    SELECT study, phrase, corpus, conditions, method
    FROM studies
    WHERE phrase = lower(setting('phrase', phrase))
    ORDER BY least(literal, idiomatic + names) DESC, phrase, study
    LIMIT setting('top', '5')::integer
)
SELECT phrase, corpus, conditions, method, field.value #>> '{}' AS value, scored, mean_score, literal_share
FROM chosen, LATERAL (
    SELECT fields -> setting('field', 'year') AS value, count(score) AS scored, avg(score) AS mean_score,
           avg((reading = 'literal')::integer::float) AS literal_share
    FROM occurrence_history o
    WHERE o.study = chosen.study
    GROUP BY 1
) field
ORDER BY phrase, corpus, conditions, method, field.value;
