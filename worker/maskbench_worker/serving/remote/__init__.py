"""A worker on another machine: Celery says when there is a run, and everything else goes over HTTP."""
