-- Phrases that resist synonyms, beside how literal they are: people say "red tape", and never "crimson tape".
--
-- fixedness is the phrase's share of the occurrences of itself and all its perturbations. It takes the 500 most
-- frequent phrases. Needs `score` by a method that uses perturbations, since the corpus last changed.

WITH frequent AS (
    SELECT corpus, phrase, frequency FROM phrase_frequencies
    WHERE frequency > 0
    ORDER BY frequency DESC, phrase
    LIMIT setting('phrases', '500')::integer
), fixed AS (
    SELECT f.*, frequency::float / (frequency + perturbed) AS fixedness, perturbed, rival
    FROM frequent f, LATERAL (
        SELECT sum(p.frequency)::bigint AS perturbed,
               min(perturbation) FILTER (WHERE rank = 1 AND p.frequency > 0) AS rival
        FROM perturbation_frequencies p
        WHERE (p.corpus, p.phrase) = (f.corpus, f.phrase)
    ) others
    WHERE perturbed IS NOT NULL
    ORDER BY fixedness DESC, frequency DESC, phrase
    LIMIT setting('top', '50')::integer
)
SELECT f.phrase, f.corpus, f.frequency, perturbed, rival, fixedness, method, coalesce(mean_score, score_alone) AS score
FROM fixed f
LEFT JOIN phrases p ON (p.corpus, lower(p.phrase)) = (f.corpus, f.phrase COLLATE "default")
ORDER BY fixedness DESC, f.frequency DESC, f.phrase, method;
