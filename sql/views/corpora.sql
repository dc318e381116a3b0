-- Corpora, their documents and their words.

CREATE OR REPLACE VIEW corpora AS
SELECT name AS corpus,
       (SELECT count(*) FROM file_version v WHERE v.corpus_id = c.id AND v.status = 'committed') AS files,
       documents, words, window_words, created_at, shards, replicas
FROM corpus c;
COMMENT ON VIEW corpora IS 'One row a corpus.';

CREATE OR REPLACE VIEW documents AS
SELECT c.name AS corpus, v.path AS file, d.id, d.title, d.url, d.fields
FROM document d
JOIN file_version v ON v.id = d.version_id AND v.status = 'committed'
JOIN corpus c ON c.id = v.corpus_id;
COMMENT ON VIEW documents IS 'One row a document.';

CREATE OR REPLACE VIEW skipped_records AS
SELECT c.name AS corpus, v.path AS file, s.position, s.reason
FROM skipped_record s
JOIN file_version v ON v.id = s.version_id AND v.status = 'committed'
JOIN corpus c ON c.id = v.corpus_id;
COMMENT ON VIEW skipped_records IS
    'The records of corpus files that could not be read. position is a line, or the number of a WARC record or a row.';

CREATE OR REPLACE VIEW dropped_documents AS
SELECT c.name AS corpus, v.path AS file, d.reason, d.id, d.title, d.url, d.words
FROM dropped_document d
JOIN file_version v ON v.id = d.version_id AND v.status = 'committed'
JOIN corpus c ON c.id = v.corpus_id;
COMMENT ON VIEW dropped_documents IS 'Documents that were read and left out. reason is repeat, language or no text.';

CREATE OR REPLACE VIEW corpus_files AS
SELECT c.name AS corpus, v.path AS file, v.options::jsonb ->> 'format' AS format, kept.documents, kept.words,
       (SELECT count(*) FROM skipped_record WHERE version_id = v.id) AS skipped_records,
       dropped.repeats, dropped.filtered, dropped.words + v.boilerplate_words AS dropped_words, v.boilerplate_words
FROM file_version v
JOIN corpus c ON c.id = v.corpus_id
CROSS JOIN LATERAL (SELECT coalesce(sum(documents), 0)::bigint AS documents, coalesce(sum(words), 0)::bigint AS words
                    FROM part WHERE version_id = v.id AND flushed) kept
CROSS JOIN LATERAL (SELECT count(*) FILTER (WHERE reason = 'repeat') AS repeats,
                           count(*) FILTER (WHERE reason <> 'repeat') AS filtered,
                           coalesce(sum(words), 0)::bigint AS words
                    FROM dropped_document WHERE version_id = v.id) dropped
WHERE v.status = 'committed';
COMMENT ON VIEW corpus_files IS 'One row a file: what it gave, and what went.';

CREATE OR REPLACE VIEW word_counts AS
SELECT c.name AS corpus, w.word, w.frequency
FROM word_count w
JOIN corpus c ON c.id = w.corpus_id;
COMMENT ON VIEW word_counts IS 'How often each written form occurs, case-folded.';
