-- Phrases that are literal in one corpus and idiomatic in another.
--
-- Only like is compared with like: the same method, evidence and conditions. z tests the two idiomatic shares; past
-- 2 or so, chance is an unlikely cause. Needs `study` of two corpora.

SELECT a.phrase, a.method, a.conditions,
       a.corpus AS literal_in, a.literal_share, a.scored AS literal_sample,
       b.corpus AS idiomatic_in, b.idiomatic_share, b.scored AS idiomatic_sample,
       (b.idiomatic_share - a.idiomatic_share)
           / sqrt(pooled * (1 - pooled) * (1.0 / a.scored + 1.0 / b.scored)) AS z
FROM studies a
JOIN studies b ON (b.phrase, b.method, b.evidence_corpus) = (a.phrase, a.method, a.evidence_corpus)
              AND b.conditions IS NOT DISTINCT FROM a.conditions,
LATERAL (SELECT (a.idiomatic + b.idiomatic)::float / (a.scored + b.scored) AS pooled) together
WHERE a.literal_share > 0.5 AND b.idiomatic_share > 0.5
ORDER BY z DESC, a.phrase, a.corpus, b.corpus
LIMIT setting('top', '50')::integer;
