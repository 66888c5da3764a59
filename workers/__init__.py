"""The Celery side: `broker` wakes workers, `worker` is one's life cycle, and `jobs` is what it does."""
