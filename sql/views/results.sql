-- Trained models and saved scores.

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
       s.corpus, s.kbs, s.vectors, s.parameters, s.scored_at, s.reading, s.confidence, s.evidence
FROM score s
JOIN run r ON r.id = s.run_id;
COMMENT ON VIEW scores IS
    'One row a result in a run. Higher is more literal. A null score has a reason. Scoring it again replaces it.';
