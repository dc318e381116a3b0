-- Phrases that are almost never literal: the ones that a dictionary or a search engine should take whole.
--
-- They are ranked by the most that their literal share could be, so that none in 200 counts for more than none in 3.
-- Needs `study`, or `score` with several scenarios a phrase, by a method that gives readings.

SELECT phrase, corpus, method, scored, literal, idiomatic, names,
       share_at_most(literal, scored) AS literal_at_most, per_million
FROM phrases
WHERE literal_share <= setting('share', '0.05')::float
ORDER BY literal_at_most, phrase, corpus, method
LIMIT setting('top', '50')::integer;
