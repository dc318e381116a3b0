-- Nearest words and candidates, by cosine. Each set of vectors has HNSW indexes of its own, built on first use.

CREATE OR REPLACE FUNCTION chosen_vectors(vectors text) RETURNS vector_set
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    chosen vector_set;
BEGIN
    SELECT * INTO STRICT chosen FROM vector_set
    WHERE name = vectors OR vectors IS NULL
    ORDER BY name <> 'default', name = 'en_core_web_lg'
    FETCH FIRST ROW WITH TIES;
    RETURN chosen;
EXCEPTION WHEN no_data_found OR too_many_rows THEN
    RAISE 'Name a set of vectors as the third argument. There are: %.',
        (SELECT coalesce(string_agg(name, ', ' ORDER BY name), 'none yet') FROM vector_set);
END $$;
COMMENT ON FUNCTION chosen_vectors IS 'Internal. The set of this name, or for null the one that commands default to.';

CREATE OR REPLACE FUNCTION ensure_hnsw(kind text, chosen vector_set) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT SET maintenance_work_mem = '512MB' AS $$
DECLARE
    index_name text := format('hnsw_%s_%s', kind, chosen.id);
BEGIN
    IF to_regclass(index_name) IS NOT NULL
       AND (kind = 'word' OR EXISTS (SELECT FROM candidate_vector WHERE set_id = chosen.id)) THEN
        RETURN true;
    END IF;
    -- HNSW takes up to 4,000 dimensions. A load, which holds this lock, would make the build stale; so would
    -- one that an older snapshot cannot see.
    IF chosen.dimensions > 4000 OR current_setting('transaction_read_only')::boolean
       OR current_setting('transaction_isolation') <> 'read committed'
       OR NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = 'word_vector'::regclass), 'USAGE')
       OR NOT pg_try_advisory_xact_lock(hashtextextended('literality.lexical', 0)) THEN
        RETURN false;
    END IF;
    RAISE NOTICE 'Indexing the %s of the vectors ''%''. %', kind, chosen.name, CASE kind
        WHEN 'word' THEN 'That takes minutes for a large set.' ELSE 'That takes hours for all of DBpedia.' END;
    IF kind = 'candidate' THEN
        EXECUTE format('DROP INDEX IF EXISTS %I', index_name);
        INSERT INTO candidate_vector (candidate_id, set_id, vector)
        SELECT candidate, chosen.id, vector
        FROM (SELECT * FROM candidate_vectors WHERE vectors = chosen.name OFFSET 0) means  -- each worked out once
        WHERE vector IS NOT NULL;
        ANALYZE candidate_vector;
    END IF;
    -- Half precision halves the index, and unit length keeps any value within its range.
    EXECUTE format(
        'CREATE INDEX %I ON %I USING hnsw ((l2_normalize(vector)::halfvec(%s)) halfvec_ip_ops) WHERE set_id = %s',
        index_name, kind || '_vector', chosen.dimensions, chosen.id);
    RETURN true;
EXCEPTION WHEN object_in_use THEN  -- the calling query reads the same table
    RETURN false;
END $$;
COMMENT ON FUNCTION ensure_hnsw IS
    'Internal. Whether a set''s index of words or of candidates is ready. Builds it, where this transaction may.';

CREATE OR REPLACE FUNCTION nearest_in(kind text, chosen vector_set, origin vector, k integer)
RETURNS TABLE (key text, similarity double precision)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    key_column text := CASE kind WHEN 'word' THEN 'word' ELSE 'candidate_id' END;
    source text := format('SELECT %I AS key, vector FROM %I WHERE set_id = %s',
                          key_column, kind || '_vector', chosen.id);
    ranking text := 'SELECT key::text, 1 - (vector <=> $1) AS similarity FROM (%s) near
                     WHERE vector_norm(vector) > 0 ORDER BY 2 DESC, near.key LIMIT $2';
    breadth integer := least(greatest(2 * k::bigint, 200), 1000);  -- pgvector's limit
    keys text[];
    similarities double precision[];
BEGIN
    IF origin IS NULL OR vector_norm(origin) = 0 THEN
        RETURN;
    END IF;
    IF NOT ensure_hnsw(kind, chosen) THEN
        IF kind = 'candidate' THEN
            source := format('SELECT candidate AS key, vector FROM candidate_vectors WHERE vectors = %L OFFSET 0',
                             chosen.name);
        END IF;
    ELSIF k <= breadth THEN
        -- An HNSW scan stops after this many rows: 40, unless told otherwise.
        PERFORM set_config('hnsw.ef_search', breadth::text, true);
        EXECUTE format('SELECT array_agg(key), array_agg(similarity) FROM (%s) ranked', format(ranking, format(
            '%s ORDER BY l2_normalize(vector)::halfvec(%s) <#> l2_normalize($1)::halfvec LIMIT %s',
            source, chosen.dimensions, breadth))) INTO keys, similarities USING origin, k;
        IF cardinality(keys) = k THEN
            RETURN QUERY SELECT * FROM unnest(keys, similarities);
            RETURN;
        END IF;
    END IF;
    RETURN QUERY EXECUTE format(ranking, source) USING origin, k;
END $$;
COMMENT ON FUNCTION nearest_in IS
    'Internal. The k nearest words or candidates: from the index if it is ready and finds k, else by an exact scan.';

CREATE OR REPLACE FUNCTION nearest_words(word text, k integer DEFAULT 10, vectors text DEFAULT NULL)
RETURNS TABLE (neighbour text, similarity double precision)
LANGUAGE sql
BEGIN ATOMIC
    SELECT near.key, near.similarity
    FROM chosen_vectors(vectors) chosen,
         lower(translate(normalize(word, NFKC), '’', '''')) folded,
         nearest_in('word', chosen, mean_vector(folded, chosen.id), k + 1) near
    WHERE near.key <> folded
    ORDER BY near.similarity DESC, near.key
    LIMIT k;
END;
COMMENT ON FUNCTION nearest_words IS 'The k other words nearest to a word, by cosine. None if it has no vector.';

CREATE OR REPLACE FUNCTION nearest_candidates(text text, k integer DEFAULT 10, vectors text DEFAULT NULL)
RETURNS TABLE (kb text, candidate bigint, title text, text text, similarity double precision)
LANGUAGE sql
BEGIN ATOMIC
    SELECT kb.name, c.id, c.title, c.text, near.similarity
    FROM chosen_vectors(vectors) chosen,
         regexp_replace(lower(normalize(nearest_candidates.text, NFKC)), '[^[:alnum:]]+', ' ', 'g') said,
         nearest_in('candidate', chosen, mean_vector(said, chosen.id), k) near,
         LATERAL (SELECT kb_id, id, title, s.text FROM sense s WHERE id = near.key::bigint
                  UNION ALL
                  SELECT kb_id, id, title, r.text FROM resource r WHERE id = near.key::bigint OFFSET 0) c
    JOIN kb ON kb.id = c.kb_id
    ORDER BY near.similarity DESC, c.id;
END;
COMMENT ON FUNCTION nearest_candidates IS
    'The k candidates, of all KBs, whose vectors are nearest to the mean vector of a text''s words, by cosine.';
