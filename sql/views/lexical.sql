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
SELECT k.name AS kb, count(f.id) AS files, coalesce(sum(f.candidates), 0)::bigint + k.resources AS candidates,
       k.created_at
FROM kb k
LEFT JOIN kb_file f ON f.kb_id = k.id
GROUP BY k.id;
COMMENT ON VIEW kbs IS 'One row a knowledge base.';

CREATE OR REPLACE VIEW skipped_entries AS
SELECT k.name AS kb, v.name AS vectors, coalesce(f.path, v.path) AS file, s.position, s.reason
FROM skipped_entry s
LEFT JOIN kb_file f ON f.id = s.file_id
LEFT JOIN kb k ON k.id = f.kb_id
LEFT JOIN vector_set v ON v.id = s.set_id;
COMMENT ON VIEW skipped_entries IS
    'The records of KB and vector files that could not be read. position is a line, or a binary vector''s number.';

-- Candidates are put together when they are asked for. So a KB's files may come in any order, a load rewrites
-- nothing that another file gave, and no vector can be stale. The next three views are the steps to `candidates`.

CREATE OR REPLACE VIEW sense AS
SELECT f.kb_id, c.id, c.phrase, c.title, c.text, c.words, c.fields
FROM candidate c
JOIN kb_file f ON f.id = c.file_id
WHERE c.target IS NULL
   OR c.text <> '' AND NOT EXISTS (
          SELECT FROM candidate other JOIN kb_file o ON o.id = other.file_id
          WHERE other.phrase = c.target AND other.id <> c.id AND o.kb_id = f.kb_id AND other.text <> ''
          OFFSET 0);  -- which keeps the planner from hashing every sense
COMMENT ON VIEW sense IS 'Internal. Dictionary senses. "Alternative form of X" is one only while its KB lacks X.';

CREATE OR REPLACE VIEW resource AS
SELECT kb_id, id, coalesce(label[1], title) COLLATE "default" AS title,
       concat_ws(E'\n', label[1], abstract[1], types) COLLATE "default" AS text,
       concat_ws(' ', label[2], abstract[2], type_words) AS words,
       jsonb_build_object('types', string_to_array(replace(coalesce(types, ''), ' ', ''), ',')) AS fields
FROM (
    SELECT kb_id, resource AS id, min(title) AS title,
           min(ARRAY[text, words]) FILTER (WHERE property = 'label') AS label,
           coalesce(min(ARRAY[text, words]) FILTER (WHERE property = 'abstract'),
                    min(ARRAY[text, words]) FILTER (WHERE property = 'comment')) AS abstract,
           string_agg(DISTINCT text, ', ' ORDER BY text) FILTER (WHERE property = 'type') AS types,
           string_agg(DISTINCT words, ' ' ORDER BY words) FILTER (WHERE property = 'type') AS type_words
    FROM fact
    GROUP BY resource, kb_id
    HAVING NOT bool_or(property = 'disambiguates')
       AND (bool_or(property IN ('abstract', 'comment'))
            OR bool_or(property IN ('label', 'type')) AND NOT bool_or(property = 'redirect'))
) described;
COMMENT ON VIEW resource IS
    'Internal. DBpedia''s resources with their label, abstract and types. Pages that only lead on are left out.';

-- UNION visits nothing twice, which ends a loop of redirects. OFFSET 0 makes each step an index look-up.
CREATE OR REPLACE VIEW listed_candidate AS
SELECT named.kb, found.id, named.phrase, found.title, found.text, found.words, found.fields
FROM (
    SELECT DISTINCT k.name AS kb, kb_id, phrase
    FROM (SELECT kb_id, phrase FROM candidate JOIN kb_file f ON f.id = file_id
          UNION ALL
          SELECT kb_id, phrase FROM fact WHERE phrase IS NOT NULL) every
    JOIN kb k ON k.id = kb_id
) named, LATERAL (
    WITH RECURSIVE headwords (phrase) AS (
        SELECT named.phrase
        UNION
        SELECT link.target
        FROM headwords h, LATERAL (SELECT target, file_id FROM candidate WHERE phrase = h.phrase OFFSET 0) link
        WHERE link.target IS NOT NULL AND (SELECT kb_id FROM kb_file WHERE id = link.file_id) = named.kb_id
    ), pages (id) AS (
        SELECT resource FROM fact WHERE phrase = named.phrase AND kb_id = named.kb_id
        UNION
        SELECT link.target
        FROM pages p, LATERAL (SELECT target FROM fact WHERE resource = p.id AND target IS NOT NULL OFFSET 0) link
    )
    SELECT s.id, s.title, s.text, s.words, s.fields
    FROM headwords h, LATERAL (SELECT * FROM sense WHERE phrase = h.phrase OFFSET 0) s
    WHERE s.kb_id = named.kb_id
    UNION ALL
    SELECT r.id, r.title, r.text, r.words, r.fields
    FROM pages p, LATERAL (SELECT * FROM resource WHERE id = p.id OFFSET 0) r
) found;
COMMENT ON VIEW listed_candidate IS 'Internal. What each phrase leads to, through redirects and disambiguation pages.';

CREATE OR REPLACE VIEW candidates AS
SELECT kb, id AS candidate, phrase, title, text, fields
FROM listed_candidate;
COMMENT ON VIEW candidates IS
    'One row a phrase and a sense or entity that it may stand for. title is as the KB writes it.';

CREATE OR REPLACE FUNCTION mean_vector(words text, of_set bigint) RETURNS vector
LANGUAGE sql STABLE PARALLEL SAFE COST 1000
RETURN (SELECT avg((SELECT w.vector FROM word_vector w WHERE w.set_id = of_set AND w.word = own.word))
        FROM unnest(string_to_array(words, ' ')) AS own (word));
COMMENT ON FUNCTION mean_vector IS 'Internal. The mean vector of words with spaces between, or null if none has one.';

-- Null vectors stay in: to leave them out, a join with this view would have to work out every vector first.
CREATE OR REPLACE VIEW candidate_vectors AS
SELECT s.name AS vectors, c.id AS candidate, mean_vector(c.words, s.id) AS vector
FROM vector_set s, (SELECT id, words FROM sense UNION ALL SELECT id, words FROM resource) c;
COMMENT ON VIEW candidate_vectors IS
    'The mean vector of each candidate''s words, in each set of vectors, or null if none of them has one.';
