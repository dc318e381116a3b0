-- Corpora, their documents and their words.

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
