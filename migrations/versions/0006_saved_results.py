"""Studies, scans and discoveries; set-ups stored once; and which score is current, with a tally of each phrase."""

import uuid
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from xxhash import xxh3_128_digest

revision = "0006"
down_revision = "0005"

# Triggers, so that the tallies and the flags hold however scores come and go: a dropped run's go by cascade.
_TRIGGERS = """
CREATE FUNCTION take_turns() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('literality.scores', 0));
    RETURN NULL;
END $$;
COMMENT ON FUNCTION take_turns IS 'Internal. Lets one transaction at a time change saved scores.';

CREATE FUNCTION tally_scores() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    INSERT INTO score_tally AS t (phrase, corpus, method, scored, total, squares, literal, idiomatic, names,
                                  alone, total_alone)
    SELECT phrase, corpus, method, sign * count(placed),
           sign * coalesce(sum(placed), 0), sign * coalesce(sum(placed * placed), 0),
           sign * count(placed) FILTER (WHERE reading = 'literal'),
           sign * count(placed) FILTER (WHERE reading = 'idiomatic'),
           sign * count(placed) FILTER (WHERE reading = 'name'),
           sign * count(bare), sign * coalesce(sum(bare), 0)
    FROM (SELECT phrase, setup_id, reading, CASE WHEN scenario <> '' THEN score::numeric END AS placed,
                 CASE WHEN coalesce(scenario, '') = '' THEN score::numeric END AS bare
          FROM changed WHERE current AND score IS NOT NULL OFFSET 0) counted
    JOIN setup ON setup.id = setup_id
    GROUP BY phrase, corpus, method
    ON CONFLICT (phrase, corpus, method) DO UPDATE
    SET scored = t.scored + excluded.scored, total = t.total + excluded.total, squares = t.squares + excluded.squares,
        literal = t.literal + excluded.literal, idiomatic = t.idiomatic + excluded.idiomatic,
        names = t.names + excluded.names, alone = t.alone + excluded.alone,
        total_alone = t.total_alone + excluded.total_alone;
    IF TG_OP = 'DELETE' THEN
        UPDATE score SET current = true
        FROM changed gone, LATERAL (SELECT key, setup_id, run_id FROM score WHERE key = gone.key
                                    ORDER BY scored_at DESC, run_id DESC LIMIT 1) heir
        WHERE gone.current AND (score.key, score.setup_id, score.run_id) = (heir.key, heir.setup_id, heir.run_id);
        DELETE FROM score_tally WHERE scored = 0 AND alone = 0;
    END IF;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION tally_scores IS
    'Internal. Adds scores to their phrases'' tallies, or takes them off. A deleted one gives way to the one before.';

CREATE TRIGGER take_turns BEFORE INSERT OR UPDATE OR DELETE ON score EXECUTE FUNCTION take_turns();
CREATE TRIGGER inserted AFTER INSERT ON score REFERENCING NEW TABLE changed EXECUTE FUNCTION tally_scores('1');
CREATE TRIGGER updated_from AFTER UPDATE ON score REFERENCING OLD TABLE changed EXECUTE FUNCTION tally_scores('-1');
CREATE TRIGGER updated_to AFTER UPDATE ON score REFERENCING NEW TABLE changed EXECUTE FUNCTION tally_scores('1');
CREATE TRIGGER deleted AFTER DELETE ON score REFERENCING OLD TABLE changed EXECUTE FUNCTION tally_scores('-1');
"""


def upgrade() -> None:
    op.execute("DROP VIEW IF EXISTS scores, runs")
    op.create_table(
        "setup",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("key", sa.Uuid(), nullable=False, unique=True),
        *_required(sa.Text(), "method", "corpus"),
        *_required(ARRAY(sa.Text()), "kbs"),
        sa.Column("vectors", sa.Text()),
        *_required(JSONB(), "parameters"),
    )
    op.create_table(
        "score_tally",
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("phrase", "corpus", "method")),
        *_required(sa.BigInteger(), "scored", "literal", "idiomatic", "names", "alone"),
        *_required(sa.Numeric(), "total", "squares", "total_alone"),
        sa.Column("mean", sa.Double(), sa.Computed("total / NULLIF(scored, 0)", persisted=True)),
        sa.Column(
            "deviation",
            sa.Double(),
            sa.Computed(
                "sqrt(abs(scored * squares - total * total) / NULLIF(scored * (scored - 1), 0))", persisted=True
            ),
        ),
    )
    _reshape_scores()
    op.create_table(
        "job",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        _owner("run"),
        _owner("setup"),
        sa.Column("key", sa.Uuid(), nullable=False, index=True),
        *_required(sa.Text(), "kind"),
        sa.Column("corpus", sa.Text()),
        sa.Column("file", sa.Text()),
        *_required(sa.BigInteger(), "saved"),
        sa.Column("saved_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
    )
    op.create_table(
        "study",
        _owner("job", primary_key=True),
        sa.Column("phrase", sa.Text(), nullable=False, index=True),
        sa.Column("conditions", sa.Text()),
        *_required(sa.BigInteger(), "occurrences", "words", "scored", "literal", "idiomatic", "names"),
        *_optional(sa.Double(), "mean", "deviation"),
    )
    op.create_table(
        "occurrence",
        _owner("job", primary_key=True),
        sa.Column("key", sa.Uuid(), primary_key=True),
        *_optional(sa.Double(), "score", "confidence"),
        *_optional(sa.BigInteger(), "line", "start_offset", "end_offset"),
        sa.Column("phrase", sa.Text(), nullable=False, index=True),
        *_optional(sa.Text(), "reading", "reason"),
        *_required(sa.Text(), "left_context", "match", "right_context"),
        *_optional(sa.Text(), "document", "title", "url"),
        sa.Column("fields", JSONB()),
    )
    op.create_table(
        "discovery",
        _owner("job", primary_key=True),
        sa.Column("rank", sa.Integer(), primary_key=True),
        *_required(sa.Text(), "phrase", "kind"),
        *_required(sa.BigInteger(), "frequency"),
        *_optional(sa.Double(), "per_million", "association", "literality", "variation"),
        sa.Column("example", sa.Text()),
    )


def _reshape_scores() -> None:
    db: Any = op.get_bind().connection
    db.execute(
        """CREATE TEMPORARY TABLE old_score ON COMMIT DROP AS SELECT * FROM score;
           DELETE FROM score;
           ALTER TABLE score DROP id, DROP method, DROP corpus, DROP kbs, DROP vectors, DROP parameters,
               DROP CONSTRAINT score_run_id_key_key,
               ADD setup_id bigint NOT NULL REFERENCES setup ON DELETE CASCADE, ADD current boolean NOT NULL,
               ADD PRIMARY KEY (key, setup_id, run_id);
           CREATE INDEX ix_score_run_id ON score (run_id);
           CREATE INDEX ix_score_phrase ON score (phrase)"""
    )
    db.execute(_TRIGGERS)
    query = "SELECT id, phrase, scenario, method, corpus, kbs, vectors, parameters FROM old_score"
    rows = db.execute(query).fetchall()
    keyed = "old_score JOIN unnest(%s::bigint[], %s::uuid[], %s::uuid[]) AS keys (id, own_key, setup_key) USING (id)"
    keys = [[row[0] for row in rows], [_key(row[1:5]) for row in rows], [_key(row[3:]) for row in rows]]
    db.execute(
        f"""INSERT INTO setup (key, method, corpus, kbs, vectors, parameters)
            SELECT DISTINCT ON (setup_key) setup_key, method, corpus, kbs, vectors, parameters FROM {keyed}""",
        keys,
    )
    db.execute(
        f"""INSERT INTO score (key, setup_id, run_id, current, phrase, scenario,
                               score, reason, reading, confidence, evidence, scored_at)
            SELECT own_key, setup.id, run_id, row_number() OVER (PARTITION BY own_key ORDER BY scored_at DESC) = 1,
                   left(phrase, 500), scenario, score, reason, reading, confidence, evidence, scored_at
            FROM {keyed} JOIN setup ON setup.key = setup_key
            ORDER BY scored_at DESC ON CONFLICT DO NOTHING""",
        keys,
    )


def _key(parts: Any) -> uuid.UUID:
    return uuid.UUID(bytes=xxh3_128_digest(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)))


def _owner(table: str, **options: Any) -> sa.Column[int]:
    owner = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(f"{table}_id", sa.BigInteger(), owner, nullable=False, **options)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]
