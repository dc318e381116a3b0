-- The words around a phrase that tell its literal uses from its idiomatic ones.
--
-- z is the smoothed log odds ratio of a word's windows, over its standard error: above 0 for literal uses, below for
-- idiomatic ones. It takes up to 1,000 windows of the study whose readings are most mixed, or of one phrase.
-- Needs `study`.

WITH chosen AS (
    SELECT study, phrase, corpus, method
    FROM studies
    WHERE phrase = lower(setting('phrase', phrase)) AND literal > 0 AND idiomatic > 0
    ORDER BY least(literal, idiomatic) DESC, phrase, study
    LIMIT 1
), windows AS (
    SELECT reading = 'literal' AS is_literal, lower(left_context || ' ' || right_context) AS text
    FROM occurrence_history
    WHERE study = (SELECT study FROM chosen) AND reading IN ('literal', 'idiomatic')
    ORDER BY md5(left_context || right_context)
    LIMIT 1000
), sizes AS (
    SELECT count(*) FILTER (WHERE is_literal) AS all_literal, count(*) FILTER (WHERE NOT is_literal) AS all_idiomatic
    FROM windows
), counts AS (
    SELECT word, count(*) FILTER (WHERE is_literal) AS literal, count(*) FILTER (WHERE NOT is_literal) AS idiomatic
    FROM windows, LATERAL (SELECT DISTINCT regexp_split_to_table(text, '[^[:alnum:]'']+') AS word) words
    WHERE word <> ''
    GROUP BY word
), telling AS (
    SELECT word, literal, idiomatic, ln(a * d / (b * c)) / sqrt(1 / a + 1 / b + 1 / c + 1 / d) AS z
    FROM counts, sizes, LATERAL (VALUES (literal + 0.5::float, all_literal - literal + 0.5::float,
                                         idiomatic + 0.5::float, all_idiomatic - idiomatic + 0.5::float)) t (a, b, c, d)
)
SELECT phrase, corpus, method, telling.*
FROM chosen, (SELECT * FROM telling ORDER BY abs(z) DESC, word LIMIT setting('top', '40')::integer) telling
ORDER BY z DESC, word;
