"""OpenSearch's command line and the folder that it expects around it.

Java is run directly: bin/opensearch starts five other JVMs first, and splits paths at spaces.
"""

import shutil
from pathlib import Path

from indexer.local.account import hand_over, make_private
from indexer.local.server import Server, memory_mb

# The other modules (geography, gRPC, ingest pipelines and so on) would only slow the start.
MODULES = (
    "analysis-common",
    "lang-mustache",
    "lang-painless",
    "mapper-extras",
    "reindex",
    "transport-netty4",
)

SETTINGS = {
    "cluster.name": "literality",
    "discovery.type": "single-node",
    "network.host": "127.0.0.1",
    "transport.port": "0",
    "path.data": "data",
    # A write to a dropped index must fail, not bring it back with a guessed mapping.
    "action.auto_create_index": "false",
    # The defaults are percentages: they would stop writes to a 2 TB disk that has 100 GB free.
    "cluster.routing.allocation.disk.watermark.low": "1gb",
    "cluster.routing.allocation.disk.watermark.high": "750mb",
    "cluster.routing.allocation.disk.watermark.flood_stage": "500mb",
    # This breaker counts garbage as use, and the parallel collector lets garbage pile up.
    "indices.breaker.total.use_real_memory": "false",
    # Searches are small and come in thousands, so splitting or accounting for each costs more than it saves.
    "search.concurrent_segment_search.mode": "none",
    "task_resource_tracking.enabled": "false",
    # Compression only costs time on one machine.
    "http.compression": "false",
}

# What bin/opensearch and its jvm.options would pass, less the choice of collector.
JAVA_OPTIONS = (
    "--add-modules=jdk.incubator.vector",
    "-XX:+UseCompactObjectHeaders",
    "-XX:-OmitStackTraceInFastThrow",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
    "-Djava.awt.headless=true",
    "-Djava.locale.providers=SPI,CLDR",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    "-Dio.netty.allocator.numDirectArenas=0",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
    "-Dopensearch.distribution.type=tar",
    "-Dopensearch.bundled_jdk=true",
)

LOGGING = """\
status = error
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}]%marker %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""


def opensearch_command(server: Server, port: int, *, exposed: bool) -> list[str]:
    distribution = server.programs / "libexec/opensearch"
    run = _lay_out(server.state / "run", distribution)
    heap_mb = max(512, min(memory_mb() // 6, 2048))
    settings = {**SETTINGS, "node.name": server.tag, "http.port": port}
    return [
        str(server.programs / "lib/jvm/bin/java"),
        f"-Xms{heap_mb}m",
        f"-Xmx{heap_mb}m",
        # Throughput matters here and pauses don't; G1's concurrent threads take cores from indexing.
        "-XX:+UseParallelGC",
        # With the default inlining, compiling takes a whole core for the first minute of searches.
        "-XX:FreqInlineSize=70",
        "-XX:InlineSmallCode=600",
        "-XX:+ExitOnOutOfMemoryError",
        # Otherwise Java leaves a folder in /tmp.
        "-XX:-UsePerfData",
        *JAVA_OPTIONS,
        _agent_option(distribution / "agent", exposed=exposed),
        f"-Djava.io.tmpdir={run / 'tmp'}",
        f"-Dopensearch.path.home={run}",
        f"-Dopensearch.path.conf={run / 'config'}",
        "-cp",
        str(distribution / "lib/*"),
        "org.opensearch.bootstrap.OpenSearch",
        *(f"-E{name}={value}" for name, value in settings.items()),
    ]


def _agent_option(agent: Path, *, exposed: bool) -> str:
    """The agent limits what a request can make Java touch: worth its cost where others can send one."""
    if exposed:
        return f"-javaagent:{agent / 'opensearch-agent.jar'}"
    # OpenSearch refers to the agent's policy classes even when nothing enforces them.
    return f"-Xbootclasspath/a:{next(agent.glob('opensearch-agent-bootstrap-*.jar'))}"


def _lay_out(run: Path, distribution: Path) -> Path:
    """Build OpenSearch's home afresh, so that nothing a crash left in it matters."""
    shutil.rmtree(run, ignore_errors=True)
    make_private(run)
    for name in ("config", "logs", "modules", "plugins", "tmp"):
        make_private(run / name)
    for name in ("bin", "lib", *(f"modules/{module}" for module in MODULES)):
        (run / name).symlink_to(distribution / name)
    logging = run / "config/log4j2.properties"
    with logging.open("x") as file:
        file.write(LOGGING)
    hand_over(logging)
    return run
