-- What is known of the phrases that were scored.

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
