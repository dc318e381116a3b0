-- Trained models and saved results.

CREATE OR REPLACE VIEW models AS
SELECT name AS model, about ->> 'method' AS method, about ->> 'vectors' AS vectors,
       jsonb_array_length(about -> 'phrases') AS phrases, created_at
FROM model;
COMMENT ON VIEW models IS 'One row a trained model.';

CREATE OR REPLACE VIEW runs AS
SELECT name AS run, (SELECT count(*) FROM score s WHERE s.run_id = r.id) AS scores, jobs.*, created_at
FROM run r, LATERAL (
    SELECT count(*) FILTER (WHERE kind = 'study') AS studies, count(*) FILTER (WHERE kind = 'scan') AS scans,
           coalesce(sum(saved) FILTER (WHERE kind <> 'discover'), 0)::bigint AS occurrences,
           coalesce(sum(saved) FILTER (WHERE kind = 'discover'), 0)::bigint AS discoveries
    FROM job WHERE run_id = r.id
) jobs;
COMMENT ON VIEW runs IS 'One row a run of saved results. Its counts include those that later runs have superseded.';

-- Every score has a run and a set-up. The joins are outer ones so that a query which asks for neither skips them.
CREATE OR REPLACE VIEW score_history AS
SELECT r.name AS run, s.phrase, s.scenario, u.method, s.score, s.reason,
       u.corpus, u.kbs, u.vectors, u.parameters, s.scored_at, s.reading, s.confidence, s.evidence, s.current
FROM score s
LEFT JOIN run r ON r.id = s.run_id
LEFT JOIN setup u ON u.id = s.setup_id;
COMMENT ON VIEW score_history IS 'Every saved score, of every run and set-up.';

CREATE OR REPLACE VIEW scores AS
SELECT run, phrase, scenario, method, score, reason, corpus, kbs, vectors, parameters, scored_at,
       reading, confidence, evidence
FROM score_history
WHERE current;
COMMENT ON VIEW scores IS
    'One row a phrase, scenario, corpus and method: the latest score of any run. Methods have scales of their own.';

-- `report` and `export` study a phrase on their way, and that never supersedes a study that the user asked for.
CREATE OR REPLACE VIEW named_job AS
SELECT j.id, j.kind, j.corpus, j.file, j.saved, j.saved_at, r.name AS run,
       u.method, u.corpus AS evidence_corpus, u.kbs, u.vectors, u.parameters,
       NOT EXISTS (SELECT FROM job other JOIN run o ON o.id = other.run_id
                   WHERE other.key = j.key AND other.id <> j.id
                     AND (o.name NOT IN ('reports', 'exports'), other.id)
                       > (r.name NOT IN ('reports', 'exports'), j.id)) AS current
FROM job j
LEFT JOIN run r ON r.id = j.run_id
LEFT JOIN setup u ON u.id = j.setup_id;
COMMENT ON VIEW named_job IS 'Internal. Studies, scans and lists of discoveries, with their runs and set-ups.';

CREATE OR REPLACE VIEW study_history AS
SELECT j.run, s.phrase, j.corpus, s.conditions, j.method, s.occurrences, s.words,
       s.occurrences * 1e6::float / nullif(s.words, 0) AS per_million, j.saved AS sampled, s.scored,
       s.mean AS mean_score, s.deviation AS score_deviation, s.literal, s.idiomatic, s.names,
       s.literal::float / readings AS literal_share, s.idiomatic::float / readings AS idiomatic_share,
       s.names::float / readings AS name_share,
       j.evidence_corpus, j.kbs, j.vectors, j.parameters, j.saved_at AS scored_at, j.id AS study, j.current
FROM study s
JOIN named_job j ON j.id = s.job_id,
LATERAL (SELECT nullif(s.literal + s.idiomatic + s.names, 0) AS readings) given;
COMMENT ON VIEW study_history IS 'Every saved study of a phrase in a corpus, of every run and set-up.';

CREATE OR REPLACE VIEW studies AS
SELECT run, phrase, corpus, conditions, method, occurrences, words, per_million, sampled, scored,
       mean_score, score_deviation, literal, idiomatic, names, literal_share, idiomatic_share, name_share,
       evidence_corpus, kbs, vectors, parameters, scored_at, study
FROM study_history
WHERE current;
COMMENT ON VIEW studies IS
    'One row a phrase, corpus, set of conditions and method: the summary of the latest study of any run.';

-- Two studies of a phrase under different conditions can meet the same occurrence. It is current in the later one.
-- OFFSET 0 lets the planner work out a job's standing once, and not for each of its occurrences.
CREATE OR REPLACE VIEW occurrence_history AS
SELECT j.run, j.kind AS source, o.phrase, j.corpus, s.conditions, j.file, j.method,
       o.score, o.reading, o.confidence, o.reason, o.left_context, o.match, o.right_context,
       o.document, o.title, o.url, o.fields, o.line, o.start_offset, o.end_offset,
       j.evidence_corpus, j.kbs, j.vectors, j.parameters, j.saved_at AS scored_at, s.job_id AS study,
       standing.current AND (standing.rivals = '{}' OR NOT EXISTS (
           SELECT FROM occurrence again WHERE again.job_id = ANY (standing.rivals) AND again.key = o.key)) AS current
FROM named_job j
LEFT JOIN study s ON s.job_id = j.id
CROSS JOIN LATERAL (
    SELECT j.current, ARRAY(SELECT later.study FROM studies later
                            WHERE (later.phrase, later.corpus, later.method) = (s.phrase, j.corpus, j.method)
                              AND later.study > j.id) AS rivals
    OFFSET 0
) standing
JOIN occurrence o ON o.job_id = j.id;
COMMENT ON VIEW occurrence_history IS 'Every occurrence that a study or a scan saved, of every run and set-up.';

CREATE OR REPLACE VIEW scored_occurrences AS
SELECT run, source, phrase, corpus, conditions, file, method, score, reading, confidence, reason,
       left_context, match, right_context, document, title, url, fields, line, start_offset, end_offset,
       evidence_corpus, kbs, vectors, parameters, scored_at, study
FROM occurrence_history
WHERE current;
COMMENT ON VIEW scored_occurrences IS
    'One row an occurrence and method: from the latest study that met it, or the latest scan of its file.';

CREATE OR REPLACE VIEW discovery_history AS
SELECT j.run, j.corpus, d.rank, d.phrase, d.kind, d.frequency, d.per_million, d.association, d.literality,
       d.variation, d.example, j.method, j.evidence_corpus, j.kbs, j.vectors, j.parameters,
       j.saved_at AS scored_at, j.current
FROM (SELECT * FROM named_job WHERE kind = 'discover' OFFSET 0) j
JOIN discovery d ON d.job_id = j.id;
COMMENT ON VIEW discovery_history IS 'Every saved discovery, of every run and set-up.';

CREATE OR REPLACE VIEW discoveries AS
SELECT run, corpus, rank, phrase, kind, frequency, per_million, association, literality, variation, example,
       method, evidence_corpus, kbs, vectors, parameters, scored_at
FROM discovery_history
WHERE current;
COMMENT ON VIEW discoveries IS 'One row a multiword expression in the latest list that was discovered in each corpus.';

-- A study of a whole corpus is a uniform sample, so it speaks for a phrase in place of any scenarios given by hand.
CREATE OR REPLACE VIEW phrases AS
SELECT phrase, corpus, method, 'study' AS source, scored, mean_score, score_deviation, literal, idiomatic, names,
       literal_share,
       (SELECT (total_alone / nullif(alone, 0))::float FROM score_tally t
        WHERE (t.phrase, t.corpus, t.method) = (s.phrase, s.corpus, s.method)) AS score_alone,
       occurrences AS frequency, per_million, study
FROM studies s
WHERE conditions IS NULL
UNION ALL
SELECT phrase, corpus, method, 'score', scored, mean, deviation, literal, idiomatic, names,
       literal::float / nullif(literal + idiomatic + names, 0), (total_alone / nullif(alone, 0))::float,
       (SELECT frequency FROM phrase_frequencies f WHERE f.corpus = t.corpus AND f.phrase = lower(t.phrase)),
       (SELECT per_million FROM phrase_frequencies f WHERE f.corpus = t.corpus AND f.phrase = lower(t.phrase)),
       NULL
FROM score_tally t
WHERE scored + alone > 0 AND (phrase, corpus, method) NOT IN (
    SELECT phrase, corpus, method FROM studies WHERE conditions IS NULL);
COMMENT ON VIEW phrases IS
    'One row a phrase, corpus and method: a summary of its study of the whole corpus, or else of its scores.';
