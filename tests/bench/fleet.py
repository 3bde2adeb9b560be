"""What a fleet of 1,250 hosts and 10,000 ports costs a real Prometheus, and how fast its users are answered.

Each simulated host serves the page that rdmatop makes of eight generated mlx5 devices, with counters that move, plus
the series that only a live kernel gives: resources, ceilings, eight owners a NIC, a job and PFC. A few hosts have
faults. Prometheus scrapes them all every 30 s and evaluates the shipped rules. The series that the dashboard ranges
over are given the hour before, as blocks. Each query then runs three times over that hour with every variable at All,
and with one job chosen, while scraping goes on; the slower of the two medians counts. It needs about 6 GB of memory.
Once there are five minutes of scrapes, `rdmatop fleet` runs five times, beside the time that Prometheus counts for its
queries. It must rank a bad cable first, before a silent host and 13 slow links.
An argument gives another number of hosts.
"""

import re
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.exporter import Page
from support.programs import rdmatop, rdmatop_json, run, wait_for
from support.prometheus import RULES, PanelQuery, Prometheus, panel_queries
from support.sysfs import SysfsTree

HOSTS = int(sys.argv[1]) if len(sys.argv) > 1 else 1250
RAILS = [f"mlx5_{number}" for number in range(8)]
INTERVAL = 30
HOUR = 3600
# The simulated series that move, and how much in a second.
BAD_CABLE, SILENT = HOSTS // 3, HOSTS // 2
MOVING = {
    "tx_bytes": 4e10,
    "tx_packets": 1e7,
    "rx_bytes": 4e10,
    "sequence_naks": 0.1,
    "cnps_received": 50,
    "symbol_errors": 0.001,
}


SILENCED = threading.Event()


def job_of(host: int) -> str:
    return f"slurm:{host // 128}"


def weight(host: int, rail: int) -> float:
    return 1 + (host * 31 + rail * 17) % 101 / 500


def fixed_part(folder: Path) -> str:
    tree = SysfsTree(folder)
    for rail in RAILS:
        tree.add_mlx5(rail)
    page = rdmatop("serve", "--once", "--sysfs-root", folder).stdout
    replaced = "|".join(f"rdma_port_{signal}_total" for signal in MOVING)
    lines = [re.sub(f"(?m)^(#|rdma_sample_|rdma_host_info|rdma_finding|rdma_port_rate|{replaced}).*\n", "", page)]
    for rail in RAILS:
        device = f'device="{rail}"'
        for kind in ("qp", "cq", "mr", "pd", "srq", "ctx", "cm_id"):
            for name, value in (("used", 3000), ("recent_peak", 3100), ("limit", 131072)):
                lines.append(f'rdma_resource_{name}{{{device},resource="{kind}"}} {value}\n')
        lines += [f'rdma_ceiling_used_ratio{{{device},ceiling="{kind}"}} 0.02\n' for kind in ("device", "map_count")]
        for owner in [f'kind="process",pid="{pid}",command="python3"' for pid in range(5)] + ['kind="other"']:
            lines += [f"rdma_owner_{name}{{{device},{owner}}} 380\n" for name in ("qps", "mr_bytes")]
        for name in ("success", "duration_seconds", "last_success_timestamp_seconds"):
            lines.append(f'rdma_source_{name}{{source="resources",{device}}} 1\n')
    return "".join(lines)


def own_part(host: int, seconds: float) -> Iterator[str]:
    faulty = host % 100 == 7
    yield f"rdma_sample_timestamp_seconds {time.time()}\n"
    yield f'rdma_host_info{{hostname="gpu{host}"}} 1\n'
    if host == BAD_CABLE:
        yield 'rdma_finding{id="link_errors",severity="warning",device="mlx5_3",port="1"} 1\n'
    elif job_of(host) == job_of(BAD_CABLE):
        yield 'rdma_finding{id="packet_loss",severity="warning",device="mlx5_3",port="1"} 1\n'
    if faulty:
        yield 'rdma_finding{id="link_degraded",severity="warning",device="mlx5_0",port="1"} 1\n'
        yield 'rdma_probe_failure_info{device="mlx5_0",port="1",peer="p",transport="RC",check="send",cause="timeout"} 1\n'
    for number, rail in enumerate(RAILS):
        port, elapsed = f'device="{rail}",port="1"', seconds * weight(host, number)
        for signal, rate in MOVING.items():
            is_bad = (host, number, signal) == (BAD_CABLE, 3, "symbol_errors")
            yield f"rdma_port_{signal}_total{{{port}}} {int(elapsed * (20 if is_bad else rate))}\n"
        yield f'rdma_port_far_end_info{{{port},switch="leaf{number}-{host // 32}",switch_port="{host % 32}"}} 1\n'
        for direction in ("rx", "tx"):
            yield f'rdma_port_pause_seconds_total{{{port},direction="{direction}",priority="3"}} {elapsed / 100}\n'
        yield f"rdma_port_rate_bytes_per_second{{{port}}} {25e9 if faulty and number == 0 else 50e9}\n"
        yield f'rdma_module_light_margin_db{{{port},direction="rx"}} {5 * weight(host, number)}\n'
        yield f'rdma_port_bit_error_ratio{{{port},stage="raw"}} {1e-9 * weight(host, number)}\n'
        yield f'rdma_job_qps{{device="{rail}",job_id="{job_of(host)}"}} 3000\n'
        yield f'rdma_adaptive_routing_info{{device="{rail}",state="{"off" if faulty else "on"}"}} 1\n'


def start_hosts(fixed: bytes) -> ThreadingHTTPServer:
    """Host N's page is at /N."""
    started = time.time()

    class Host(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(503 if self.path == f"/{SILENT}" and SILENCED.is_set() else 200)
            self.end_headers()
            self.wfile.write(fixed + "".join(own_part(int(self.path[1:]), time.time() - started)).encode())

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Host)
    server.socket.listen(HOSTS)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def ranged_series() -> Iterator[tuple[str, float]]:
    for host in range(HOSTS):
        target = f'job="rdmatop",instance="node{host}"'
        yield f"rdma_devices{{{target}}}", len(RAILS)
        yield f'instance:rdma_job_qps:sum{{{target},job_id="{job_of(host)}"}}', 24000
        for number, rail in enumerate(RAILS):
            port = f'{target},device="{rail}",port="1"'
            for name in ("tx_bytes", "recovery_events", "link_errors", "cnps_received"):
                yield f"port:rdma_{name}:rate5m{{{port}}}", weight(host, number)
            for direction in ("rx", "tx"):
                yield f'port:rdma_pause_seconds:rate5m{{{port},direction="{direction}"}}', weight(host, number) / 100


def fill_past_hour(folder: Path) -> None:
    now = int(time.time())
    endings = [f"{moment % 97:02} {moment}\n" for moment in range(now - HOUR, now, INTERVAL)]
    with open(folder / "past", "w") as past:
        for series, value in ranged_series():
            start = f"{series} {value:.4f}"
            past.write(start + start.join(endings))
        past.write("# EOF\n")
    blocks = ("promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=48h")
    run(*blocks, folder / "past", folder / "data", timeout=600)
    (folder / "past").unlink()


def median_seconds(server: Prometheus, query: PanelQuery, job: str) -> float:
    taken = []
    for _ in range(3):
        began = time.perf_counter()
        assert query.run(server, HOUR, INTERVAL, job=job), f"{query.title} has no data"
        taken.append(time.perf_counter() - began)
    return statistics.median(taken)


def own_metric(server: Prometheus, name: str, **labels: object) -> float:
    return sum(sample.value for sample in Page(server.fetch("/metrics").decode()).find(name, **labels))


def report_fleet_command(server: Prometheus) -> None:
    wait_for(lambda: server.query(f"min(count_over_time(up[5m])) >= {300 // INTERVAL}"), timeout=600, pause=5)
    for options in (), ("--job", job_of(BAD_CABLE)):
        taken = []
        for _ in range(5):
            queries = ("prometheus_http_request_duration_seconds_sum", "/api/v1/query")
            before, began = own_metric(server, queries[0], handler=queries[1]), time.perf_counter()
            report = rdmatop_json("fleet", "--prometheus", server.url, *options, status=1)
            taken.append((time.perf_counter() - began, own_metric(server, queries[0], handler=queries[1]) - before))
            assert report["suspects"][0]["host"] == f"gpu{BAD_CABLE}", report["suspects"][0]
        (whole, in_queries), slowest = sorted(taken)[2], max(taken)[0]
        figures = f"{whole:.2f} s, {whole / in_queries:.2f} times Prometheus's own; slowest {slowest:.2f} s"
        print(f"| {' '.join(['rdmatop fleet', *options])}: {report['summary']} | {figures} |", flush=True)


def report_cost(server: Prometheus) -> None:
    def own(name: str) -> float:
        return own_metric(server, name)

    series = float(server.query("sum(scrape_samples_scraped)")[0]["value"][1])
    before = own("process_cpu_seconds_total")
    time.sleep(INTERVAL)
    cores = (own("process_cpu_seconds_total") - before) / INTERVAL
    print(f"| series scraped | {series:,.0f}, or {series / HOSTS / len(RAILS):.0f} a port |")
    print(f"| series in all, with the rules' | {own('prometheus_tsdb_head_series'):,.0f} |")
    print(f"| samples a second | {series / INTERVAL:,.0f} |")
    print(f"| Prometheus's CPU, scraping and evaluating | {cores:.2f} cores |")
    print(f"| Prometheus's memory | {own('process_resident_memory_bytes') / 1e9:.1f} GB |")
    print(f"| one evaluation of every rule | {own('prometheus_rule_group_last_duration_seconds'):.2f} s |")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        address = f"127.0.0.1:{start_hosts(fixed_part(folder / 'sys').encode()).server_port}"
        fill_past_hour(folder)
        targets = {f"node{host}": {"__address__": address, "__metrics_path__": f"/{host}"} for host in range(HOSTS)}
        with Prometheus(folder, targets, RULES, f"{INTERVAL}s") as server:
            server.wait_until_ready()
            scraped_twice = f"count(count_over_time(up[5m]) >= 2 and up == 1) == {HOSTS}"
            wait_for(lambda: server.query(scraped_twice), timeout=600, pause=2)
            print(f"| {HOSTS:,} hosts | Measured |\n|---|---|")
            SILENCED.set()
            report_cost(server)
            for query in panel_queries():
                if query.dashboard == "fleet":
                    slowest = max(median_seconds(server, query, job) for job in (".*", job_of(BAD_CABLE)))
                    print(f"| panel: {query.title} | {slowest:.2f} s |", flush=True)
            report_fleet_command(server)


if __name__ == "__main__":
    main()
