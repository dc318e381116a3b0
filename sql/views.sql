-- The views to query. Their names and columns are stable; the tables beneath them, whose names are
-- singular, may change in any release. Each shows only what is committed and current.

CREATE OR REPLACE VIEW corpora AS
SELECT name AS corpus,
       (SELECT count(*) FROM file_version v WHERE v.corpus_id = c.id AND v.status = 'committed') AS files,
       documents, words, window_words, created_at
FROM corpus c;
COMMENT ON VIEW corpora IS 'One row a corpus.';

CREATE OR REPLACE VIEW documents AS
SELECT c.name AS corpus, v.path AS file, d.id, d.title, d.url, d.fields
FROM document d
JOIN file_version v ON v.id = d.version_id AND v.status = 'committed'
JOIN corpus c ON c.id = v.corpus_id;
COMMENT ON VIEW documents IS 'One row a document. fields holds the other plain fields of its record.';

CREATE OR REPLACE VIEW skipped_records AS
SELECT c.name AS corpus, v.path AS file, s.position, s.reason
FROM skipped_record s
JOIN file_version v ON v.id = s.version_id AND v.status = 'committed'
JOIN corpus c ON c.id = v.corpus_id;
COMMENT ON VIEW skipped_records IS 'The records of corpus files that could not be read. position is a line number.';

CREATE OR REPLACE VIEW word_counts AS
SELECT c.name AS corpus, w.word, w.frequency
FROM word_count w
JOIN corpus c ON c.id = w.corpus_id;
COMMENT ON VIEW word_counts IS 'How often each written form occurs, case-folded.';

CREATE OR REPLACE VIEW phrase_frequencies AS
SELECT c.name AS corpus, p.phrase, p.frequency, p.frequency * 1e6 / nullif(c.words, 0)::float AS per_million
FROM phrase_count p
JOIN corpus c ON c.id = p.corpus_id AND c.state = p.state;
COMMENT ON VIEW phrase_frequencies IS
    'Occurrences, inflected forms included, of each phrase scored since its corpus last changed.';

CREATE OR REPLACE VIEW perturbation_frequencies AS
SELECT c.name AS corpus, p.phrase, p.perturbation, p.frequency, p.word, p.synonym, p.rank
FROM perturbation_count p
JOIN corpus c ON c.id = p.corpus_id AND c.state = p.state;
COMMENT ON VIEW perturbation_frequencies IS
    'Every perturbation of those phrases: the phrase with word replaced by synonym. Rank 1 is the most frequent.';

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

CREATE OR REPLACE VIEW models AS
SELECT name AS model, about ->> 'method' AS method, about ->> 'vectors' AS vectors,
       jsonb_array_length(about -> 'phrases') AS phrases, created_at
FROM model;
COMMENT ON VIEW models IS 'One row a trained model. phrases is how many it was trained and tuned on.';

CREATE OR REPLACE VIEW runs AS
SELECT name AS run, (SELECT count(*) FROM score s WHERE s.run_id = r.id) AS scores, created_at
FROM run r;
COMMENT ON VIEW runs IS 'One row a run of saved scores.';

CREATE OR REPLACE VIEW scores AS
SELECT r.name AS run, s.phrase, s.scenario, s.method, s.score, s.reason,
       s.corpus, s.kbs, s.vectors, s.parameters, s.scored_at
FROM score s
JOIN run r ON r.id = s.run_id;
COMMENT ON VIEW scores IS
    'One row a result in a run. Higher is more literal. A null score has a reason. Scoring it again replaces it.';
