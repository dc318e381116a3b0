-- Nearest words, candidates and phrases, by cosine. Each set of vectors has its own HNSW indexes, built on first use.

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
    RAISE 'Name a set of vectors as the last argument. There are: %.',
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
        IF kind = 'candidate' AND chosen.dimensions <= 4000 THEN
            RAISE NOTICE 'The candidates have no index yet, so this is slow. `literality upgrade` builds it.';
        END IF;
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

CREATE OR REPLACE FUNCTION text_vector(text text, vectors text DEFAULT NULL) RETURNS vector
LANGUAGE sql STABLE
RETURN mean_vector(regexp_replace(lower(normalize(text, NFKC)), '[^[:alnum:]]+', ' ', 'g'),
                   (chosen_vectors(vectors)).id);
COMMENT ON FUNCTION text_vector IS 'The mean vector of a text''s words, or null if none of them has one.';

CREATE OR REPLACE FUNCTION described_candidate(wanted bigint)
RETURNS TABLE (kb text, phrase text, title text, text text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT kb.name, c.phrase, c.title, c.text
    FROM (SELECT kb_id, s.phrase, s.title, s.text FROM sense s WHERE id = wanted
          UNION ALL
          SELECT kb_id, (SELECT min(f.phrase) FROM fact f WHERE f.resource = wanted AND f.property <> 'name'),
                 r.title, r.text
          FROM resource r WHERE id = wanted) c
    JOIN kb ON kb.id = c.kb_id;
END;
COMMENT ON FUNCTION described_candidate IS 'Internal. A candidate with its KB, and the phrase that is its own name.';

CREATE OR REPLACE FUNCTION nearest_candidates(text text, k integer DEFAULT 10, vectors text DEFAULT NULL)
RETURNS TABLE (kb text, candidate bigint, title text, text text, similarity double precision)
LANGUAGE sql
BEGIN ATOMIC
    SELECT c.kb, near.key::bigint, c.title, c.text, near.similarity
    FROM chosen_vectors(vectors) chosen,
         nearest_in('candidate', chosen, text_vector(nearest_candidates.text, chosen.name), k) near,
         described_candidate(near.key::bigint) c
    ORDER BY near.similarity DESC, near.key::bigint;
END;
COMMENT ON FUNCTION nearest_candidates IS
    'The k candidates, of all KBs, whose vectors are nearest to the mean vector of a text''s words, by cosine.';

-- An idiom's words say little of what it means, so phrases are compared by their senses, and each sense by itself.
CREATE OR REPLACE FUNCTION nearest_phrases(phrase text, k integer DEFAULT 10, vectors text DEFAULT NULL)
RETURNS TABLE (neighbour text, similarity double precision, kb text, meaning text, own_meaning text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    chosen vector_set := chosen_vectors(vectors);
    spelled text := trim(regexp_replace(lower(translate(normalize(phrase, NFKC), '’', '''')),
                                        '[^[:alnum:]''*]+', ' ', 'g'));
    listed text := regexp_replace(spelled, '\m(someone|somebody|sb)''s\M', 'one''s', 'g');
    own bigint[];
    meanings text[];
    origins vector[];
    keys bigint[];
    similarities double precision[];
    senses bigint[];
    depth bigint := 20 * k::bigint;  -- most candidates are senses of single words, or further senses of one phrase
    sure double precision;
    seen text[] := ARRAY[listed];
    near record;
BEGIN
    SELECT array_agg(c.id), array_agg(c.text), array_agg(origin) INTO own, meanings, origins
    FROM listed_candidate c, mean_vector(c.words, chosen.id) origin
    WHERE c.phrase = listed AND vector_norm(origin) > 0;
    origins := coalesce(origins, ARRAY[text_vector(phrase, chosen.name)]);
    IF k < 1 OR NOT coalesce(vector_norm(origins[1]) > 0, false) THEN
        RETURN;
    END IF;
    LOOP
        IF ensure_hnsw('candidate', chosen) THEN
            SELECT array_agg(n.key::bigint), array_agg(n.similarity), array_agg(o.sense) INTO keys, similarities, senses
            FROM unnest(origins) WITH ORDINALITY o (origin, sense),
                 nearest_in('candidate', chosen, o.origin, least(depth, 1e9)::integer) n;
            -- Below the end of a list that was cut short, a nearer phrase may be missing.
            SELECT max(last) INTO sure
            FROM (SELECT min(cosine) AS last FROM unnest(similarities, senses) n (cosine, sense)
                  GROUP BY sense HAVING count(*) = depth) cut;
        ELSE  -- One exact scan serves every sense.
            SELECT array_agg(c.candidate), array_agg(1 - (c.vector <=> o.origin)), array_agg(o.sense)
            INTO keys, similarities, senses
            FROM (SELECT * FROM candidate_vectors v WHERE v.vectors = chosen.name OFFSET 0) c,
                 LATERAL (SELECT * FROM unnest(origins) WITH ORDINALITY every (origin, sense)
                          ORDER BY c.vector <=> origin LIMIT 1) o
            WHERE vector_norm(c.vector) > 0;
            sure := NULL;
        END IF;
        FOR near IN SELECT * FROM unnest(keys, similarities, senses) n (key, cosine, sense)
                    WHERE n.key <> ALL (coalesce(own, '{}')) AND n.cosine >= coalesce(sure, n.cosine)
                    ORDER BY n.cosine DESC, n.key LOOP
            SELECT c.phrase, near.cosine, c.kb, c.text, meanings[near.sense]
            INTO neighbour, similarity, kb, meaning, own_meaning FROM described_candidate(near.key) c;
            CONTINUE WHEN neighbour IS NULL OR neighbour NOT LIKE '% %' OR neighbour = ANY (seen);
            RETURN NEXT;
            seen := seen || neighbour;
            IF cardinality(seen) > k THEN
                RETURN;
            END IF;
        END LOOP;
        EXIT WHEN sure IS NULL;
        depth := 5 * depth;
    END LOOP;
END $$;
COMMENT ON FUNCTION nearest_phrases IS
    'The k other phrases of the KBs with a sense nearest to one of this phrase''s. A text that no KB lists is a sense.';
