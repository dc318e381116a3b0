-- Discovered idioms that no loaded KB lists: what a lexicographer might add.
--
-- A KB must list the very form that was discovered. Needs `discover`.

SELECT corpus, rank, phrase, frequency, literality, variation, example
FROM (SELECT * FROM discoveries WHERE kind = setting('kind', 'idiom') ORDER BY rank, corpus) d
WHERE NOT EXISTS (SELECT FROM candidates c WHERE c.phrase = d.phrase OFFSET 0)  -- one look-up a phrase
ORDER BY rank, corpus
LIMIT setting('top', '50')::integer;
