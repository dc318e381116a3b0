-- The words that breed idioms, as "hand" and "heart" do: those in the most phrases that are usually idiomatic.
--
-- Function words and slots are left out. Needs `study` or `score`, by a method that gives readings.

WITH words AS (
    SELECT corpus, method, word, count(*) AS phrases, count(*) FILTER (WHERE is_idiom) AS idioms,
           array_agg(phrase) FILTER (WHERE is_idiom) AS examples
    FROM (SELECT corpus, method, phrase, 2 * idiomatic > scored AS is_idiom FROM phrases WHERE literal_share >= 0) p,
         LATERAL (SELECT DISTINCT unnest(string_to_array(lower(phrase), ' ')) AS word) own
    GROUP BY corpus, method, word
)
SELECT word, corpus, method, idioms, phrases, idioms::float / phrases AS idiom_share,
       ARRAY(SELECT unnest(examples) ORDER BY 1 LIMIT 5) AS examples
FROM words
WHERE idioms > 0 AND word NOT IN ('*', 'someone', 'someone''s', 'something', 'one''s', 'oneself')
  AND ts_lexize('english_stem', word) <> '{}'  -- which is how Postgres's own dictionary marks a function word
ORDER BY idioms DESC, idiom_share DESC, word, corpus, method
LIMIT setting('top', '50')::integer;
