# Elasticsearch and Postgres with pgvector, for those who want the servers apart. See docs/servers.md.
name: literality

services:
  postgres:
    image: pgvector/pgvector:0.8.6-pg18
    restart: unless-stopped
    environment:
      POSTGRES_USER: literality
      POSTGRES_DB: literality
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Copy .env.example to .env and choose a password}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8
    command:
      - postgres
      - --jit=off
      - --shared_buffers=512MB
      - --maintenance_work_mem=512MB
      - --work_mem=32MB
      - --max_wal_size=2GB
    # A parallel build of a vector index keeps its graph in shared memory; Docker's default is 64 MB.
    shm_size: 1gb
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the image's set-up runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=literality, --dbname=literality]
      interval: 5s
      timeout: 5s
      retries: 12
      start_period: 30s
    stop_grace_period: 2m

  elasticsearch:
    image: elasticsearch:9.5.6
    restart: unless-stopped
    environment:
      discovery.type: single-node
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?Copy .env.example to .env and choose a password}
      xpack.security.enabled: "true"
      # The port is published on loopback alone, so the password never crosses a network.
      xpack.security.http.ssl.enabled: "false"
      xpack.ml.enabled: "false"
      # A write to a dropped index must fail. Elasticsearch's own indexes start with a dot.
      action.auto_create_index: ".*"
      # The defaults are percentages, which stop writes to a large disk that still has room.
      cluster.routing.allocation.disk.watermark.low: 1gb
      cluster.routing.allocation.disk.watermark.high: 750mb
      cluster.routing.allocation.disk.watermark.flood_stage: 500mb
      ES_JAVA_OPTS: -Xms${ELASTIC_HEAP:-2g} -Xmx${ELASTIC_HEAP:-2g}
    ports:
      - 127.0.0.1:${ELASTIC_PORT:-9200}:9200
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
    healthcheck:
      test:
        - CMD-SHELL
        - curl --silent --fail --user "elastic:$$ELASTIC_PASSWORD" "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=4s"
      interval: 5s
      timeout: 5s
      retries: 12
      start_period: 2m
    stop_grace_period: 2m

volumes:
  postgres:
  elasticsearch:
