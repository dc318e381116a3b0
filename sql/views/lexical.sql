-- Word vectors and knowledge bases.

CREATE OR REPLACE VIEW vector_sets AS
SELECT name AS vectors, words, dimensions, created_at
FROM vector_set;
COMMENT ON VIEW vector_sets IS 'One row a set of word vectors.';

CREATE OR REPLACE VIEW word_vectors AS
SELECT s.name AS vectors, w.word, w.vector
FROM word_vector w
JOIN vector_set s ON s.id = w.set_id;
COMMENT ON VIEW word_vectors IS 'One row a case-folded word in each set of vectors.';

CREATE OR REPLACE VIEW kbs AS
SELECT k.name AS kb, count(f.id) AS files, coalesce(sum(f.candidates), 0)::bigint AS candidates, k.created_at
FROM kb k
LEFT JOIN kb_file f ON f.kb_id = k.id
GROUP BY k.id;
COMMENT ON VIEW kbs IS 'One row a knowledge base.';

CREATE OR REPLACE VIEW candidates AS
SELECT k.name AS kb, c.id AS candidate, c.phrase, c.title, c.text, c.fields
FROM candidate c
JOIN kb_file f ON f.id = c.file_id
JOIN kb k ON k.id = f.kb_id;
COMMENT ON VIEW candidates IS 'One row a sense or entity. title is the phrase as its KB writes it.';

CREATE OR REPLACE VIEW candidate_vectors AS
SELECT s.name AS vectors, v.candidate_id AS candidate, v.vector
FROM candidate_vector v
JOIN vector_set s ON s.id = v.set_id;
COMMENT ON VIEW candidate_vectors IS 'The mean vector of each candidate''s words, in each set of vectors.';
