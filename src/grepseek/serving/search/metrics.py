"""What the search server tells Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.searches = Counter(
            "grepseek_searches", "Searches, by what answered or ended them.", ["outcome"], registry=registry
        )
        self.seconds = Histogram(
            "grepseek_search_seconds", "Time to answer, with the queue.", buckets=_SECONDS, registry=registry
        )
        self.rejections = Counter(
            "grepseek_rejected_requests", "Requests turned away, by status.", ["status"], registry=registry
        )
        self.pending = Gauge("grepseek_pending_searches", "Searches admitted.", registry=registry)
        self.running = Gauge("grepseek_running_searches", "Searches that have a worker.", registry=registry)
        self.cache_bytes = Gauge("grepseek_cache_bytes", "Size of the cached results.", registry=registry)
