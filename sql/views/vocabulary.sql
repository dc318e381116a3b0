-- What each column means. A name means the same in every view, except where a row here names the views it is for.
-- This file sorts last, so it is read once all the views exist.

DO $$
DECLARE
    comment text;
BEGIN
    FOR comment IN
        WITH meanings (name, views, meaning) AS (VALUES
            -- Names of things
            ('corpus', NULL, 'The name of the corpus.'),
            ('corpus', 'scores score_history', 'The corpus that the evidence came from.'),
            ('corpus', 'phrases', 'The corpus that was studied, or that the evidence for the scores came from.'),
            ('corpus', 'scored_occurrences occurrence_history', 'The corpus where it stands. Null for a scan.'),
            ('kb', NULL, 'The name of the knowledge base.'),
            ('kb_id', NULL, 'The number of the knowledge base.'),
            ('vectors', NULL, 'The name of the set of word vectors.'),
            ('model', NULL, 'The name of the trained model.'),
            ('run', NULL, 'The run that it was saved to.'),
            ('run', 'runs', 'The name of the run.'),
            ('created_at', NULL, 'When it was made.'),
            ('file', NULL, 'The path of the file that it was read from.'),
            ('file', 'scored_occurrences occurrence_history named_job', 'The file that was scanned. Null for a study.'),
            ('files', NULL, 'How many files it was loaded from.'),

            -- Corpora and documents
            ('documents', NULL, 'How many documents it holds.'),
            ('words', NULL, 'How many words it holds.'),
            ('window_words', NULL, 'How many words on each side of a phrase make its window.'),
            ('shards', NULL, 'How many pieces the corpus is spread over on the search nodes.'),
            ('replicas', NULL, 'Spare copies of each shard. Null means one, if there is a second node.'),
            ('id', NULL, 'The document''s id: its record''s own, or one made from its place in the file.'),
            ('document', NULL, 'The id of the document where it stands, as in documents.id. Null for a scan.'),
            ('title', NULL, 'The document''s title, if it has one.'),
            ('url', NULL, 'The document''s URL, if it has one.'),
            ('fields', NULL, 'The other plain fields of the document''s record. Read one as fields ->> ''year''.'),
            ('format', NULL, 'The format that the file was read as.'),
            ('skipped_records', NULL, 'How many of its records could not be read.'),
            ('repeats', NULL, 'How many of its documents were left out as repeats.'),
            ('filtered', NULL, 'How many of its documents were left out for their language, or for having no text.'),
            ('dropped_words', NULL, 'How many of its words were left out, boilerplate included.'),
            ('boilerplate_words', NULL, 'How many words of menus, footers and the like were left out of web pages.'),
            ('position', NULL, 'The record''s line, or its number in a file that has no lines.'),
            ('reason', 'skipped_records skipped_entries', 'Why it could not be read.'),
            ('reason', 'dropped_documents', 'Why it was left out: repeat, language or no text.'),

            -- Frequencies
            ('word', NULL, 'A written form, case-folded.'),
            ('word', 'perturbation_frequencies', 'The word of the phrase that was replaced.'),
            ('phrase', NULL, 'The phrase, as the tokeniser spells it: in lower case, without punctuation.'),
            ('phrase', 'scores score_history phrases', 'The phrase, as it was given.'),
            ('frequency', NULL, 'Its occurrences in the corpus, inflected forms included.'),
            ('frequency', 'word_counts', 'Its occurrences in the corpus, in just this form.'),
            ('frequency', 'discoveries discovery_history', 'Its occurrences in the corpus, when it was discovered.'),
            ('frequency', 'phrases', 'Its occurrences in the corpus, if a study or a method has counted them.'),
            ('per_million', NULL, 'Its occurrences in each million words.'),
            ('perturbation', NULL, 'The phrase with one word replaced by a synonym.'),
            ('synonym', NULL, 'The word that was put in.'),
            ('rank', 'perturbation_frequencies', 'Its place among the phrase''s perturbations: 1 is the commonest.'),

            -- KBs and vectors
            ('candidate', NULL, 'The number of the sense or entity. Loading its file again may change it.'),
            ('id', 'sense resource listed_candidate', 'The number of the sense or entity.'),
            ('candidates', NULL, 'How many senses and entities it holds.'),
            ('title', 'candidates sense resource listed_candidate', 'Its headword or name, as the KB writes it.'),
            ('text', NULL, 'Its definition, or its label, abstract and types.'),
            ('words', 'sense resource listed_candidate', 'The words of its text, less its title, with spaces between.'),
            ('fields', 'candidates sense resource listed_candidate', 'What else the KB says of it: tags, types.'),
            ('words', 'vector_sets', 'How many words have a vector.'),
            ('dimensions', NULL, 'How many numbers each vector has.'),
            ('vector', NULL, 'The vector. 1 - (a <=> b) is the cosine of two.'),

            -- What made a result
            ('method', NULL, 'The method that scored. Each has a scale of its own, so never average across methods.'),
            ('method', 'models', 'The method that the model serves.'),
            ('evidence_corpus', NULL, 'The corpus that the evidence came from.'),
            ('kbs', NULL, 'The knowledge bases that the evidence came from.'),
            ('parameters', NULL, 'The method''s parameters.'),
            ('scored_at', NULL, 'When it was saved.'),
            ('saved_at', NULL, 'When it was saved.'),
            ('current', NULL, 'Whether it is the latest result of its kind, and so in the view that has no history.'),
            ('phrases', NULL, 'How many phrases it was trained and tuned on.'),

            -- Scores and occurrences
            ('scenario', NULL, 'The text that the phrase was scored in. Null for the phrase alone.'),
            ('score', NULL, 'Higher is more literal. Null where there was no evidence: see reason.'),
            ('reason', NULL, 'Why there is no score.'),
            ('reading', NULL, 'literal, idiomatic or name, from the methods blend and skim. Otherwise null.'),
            ('confidence', NULL, 'The chance that the reading is right.'),
            ('evidence', NULL, 'How much of each kind of evidence there was, if the method tells.'),
            ('source', NULL, 'The command that saved it: study or scan.'),
            ('source', 'phrases', 'What is summed up: a study''s sample (study), or the scenarios in scores (score).'),
            ('left_context', NULL, 'The text before the occurrence, as written.'),
            ('match', NULL, 'The occurrence, as written.'),
            ('right_context', NULL, 'The text after the occurrence, as written.'),
            ('line', NULL, 'The line of the scanned file where it starts. Null for a study.'),
            ('start_offset', NULL, 'How many characters of the scanned text come before it. Null for a study.'),
            ('end_offset', NULL, 'The offset just past its last character. Null for a study.'),

            -- Summaries
            ('study', NULL, 'The number of the study, if there is one. It joins a summary to its occurrences.'),
            ('conditions', NULL, 'What --where asked of the documents. Null for the whole corpus.'),
            ('occurrences', NULL, 'The phrase''s occurrences in the documents studied, sampled or not.'),
            ('words', 'studies study_history', 'How many words the documents studied hold.'),
            ('sampled', NULL, 'How many of the occurrences were saved.'),
            ('scored', NULL, 'How many of its occurrences or scenarios have a score.'),
            ('mean_score', NULL, 'The mean of those scores. Higher is more literal.'),
            ('score_deviation', NULL, 'Their standard deviation: how much depends on context. Null for one score.'),
            ('score_alone', NULL, 'The phrase''s score with no scenario, if that was saved.'),
            ('literal', NULL, 'How many were read as literal.'),
            ('idiomatic', NULL, 'How many were read as idiomatic.'),
            ('names', NULL, 'How many were read as names.'),
            ('literal_share', NULL, 'The share read as literal, from 0 to 1. Null if the method gives no readings.'),
            ('idiomatic_share', NULL, 'The share read as idiomatic, from 0 to 1.'),
            ('name_share', NULL, 'The share read as names, from 0 to 1.'),

            -- Discoveries
            ('rank', NULL, 'Its place in the list: 1 is the first.'),
            ('kind', NULL, 'idiom, name or collocation.'),
            ('association', NULL, 'How strongly its words attract each other.'),
            ('literality', NULL, 'Its usual score in the corpus. Higher is more literal.'),
            ('variation', NULL, 'How much its score varies from one context to another.'),
            ('example', NULL, 'A line of the corpus where it stands.'),

            -- Runs and jobs
            ('scores', NULL, 'How many scores it holds.'),
            ('studies', NULL, 'How many studies of one phrase in one corpus it holds.'),
            ('scans', NULL, 'How many scanned files it holds.'),
            ('occurrences', 'runs', 'How many occurrences its studies and scans saved.'),
            ('discoveries', NULL, 'How many discovered expressions it holds.'),
            ('id', 'named_job', 'The number of the job. A later one has a higher number.'),
            ('kind', 'named_job', 'study, scan or discover.'),
            ('saved', NULL, 'How many rows it saved.')
        )
        SELECT DISTINCT ON (view, attname) format('COMMENT ON COLUMN %I.%I IS %L', view, attname, meaning)
        FROM regexp_split_to_table(
                 'corpora documents skipped_records dropped_documents corpus_files word_counts vector_sets word_vectors
                  kbs skipped_entries sense resource listed_candidate candidates candidate_vectors phrase_frequencies
                  perturbation_frequencies models runs score_history scores named_job study_history studies
                  occurrence_history scored_occurrences discovery_history discoveries phrases', '\s+') view
        JOIN pg_attribute ON attrelid = view::regclass
        JOIN meanings ON name = attname AND (views IS NULL OR view = ANY (string_to_array(views, ' ')))
        ORDER BY view, attname, views NULLS LAST
    LOOP
        EXECUTE comment;
    END LOOP;
END $$;
