-- Phrases whose reading most depends on context, each with its most and least literal use.
--
-- Phrases are ranked by the deviation of their scores, within each method, since each has a scale of its own.
-- Needs `study`, or `score` with several scenarios a phrase.

WITH ranked AS (
    SELECT phrase, corpus, method, scored, mean_score, score_deviation, literal_share, study,
           row_number() OVER (PARTITION BY method ORDER BY score_deviation DESC, phrase, corpus) AS place
    FROM phrases
    WHERE scored >= setting('fewest', '2')::integer AND score_deviation > 0
)
SELECT method, phrase, corpus, scored, mean_score, score_deviation, literal_share,
       uses.texts[1] AS most_literal, uses.texts[cardinality(uses.texts)] AS least_literal
FROM ranked p, LATERAL (
    SELECT array_agg(text ORDER BY score DESC, text) AS texts
    FROM (SELECT score, left_context || '[' || match || ']' || right_context AS text
          FROM occurrence_history o
          WHERE o.study = p.study
          UNION ALL
          SELECT score, scenario
          FROM scores s
          WHERE p.study IS NULL AND (s.phrase, s.corpus, s.method) = (p.phrase, p.corpus, p.method)) every
    WHERE score IS NOT NULL AND text <> ''
) uses
WHERE place <= setting('top', '20')::integer
ORDER BY method, place;
