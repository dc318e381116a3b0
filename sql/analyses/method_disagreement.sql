-- Phrases that one method finds literal and another does not, each with the scenario that divides them most.
--
-- Each method has a scale of its own, so a phrase's score is put in standard deviations from that method's mean over
-- the phrases that both scored. Needs two methods on the same phrases, best in the same scenarios.

WITH usual AS (
    SELECT phrase, corpus, method, coalesce(mean_score, score_alone) AS score FROM phrases
), pairs AS (
    SELECT phrase, corpus, a.method AS method_a, b.method AS method_b, a.score AS score_a, b.score AS score_b
    FROM usual a JOIN usual b USING (phrase, corpus)
    WHERE a.method < b.method AND a.score IS NOT NULL AND b.score IS NOT NULL
), scales AS (
    SELECT corpus, method_a, method_b, avg(score_a) AS mean_a, nullif(stddev_pop(score_a), 0) AS unit_a,
           avg(score_b) AS mean_b, nullif(stddev_pop(score_b), 0) AS unit_b
    FROM pairs
    GROUP BY corpus, method_a, method_b
), widest AS (
    SELECT *, abs((score_a - mean_a) / unit_a - (score_b - mean_b) / unit_b) AS gap
    FROM pairs JOIN scales USING (corpus, method_a, method_b)
    WHERE unit_a IS NOT NULL AND unit_b IS NOT NULL
    ORDER BY gap DESC, phrase
    LIMIT setting('top', '50')::integer
)
SELECT phrase, corpus, method_a, score_a, method_b, score_b, gap,
       (SELECT scenario
        FROM scores s
        WHERE s.phrase = w.phrase AND s.corpus = w.corpus AND method IN (method_a, method_b) AND score IS NOT NULL
        GROUP BY scenario
        HAVING count(*) = 2
        ORDER BY abs(sum(CASE method WHEN method_a THEN (score - mean_a) / unit_a ELSE (mean_b - score) / unit_b END))
                 DESC, scenario
        LIMIT 1) AS scenario
FROM widest w
ORDER BY gap DESC, phrase;
