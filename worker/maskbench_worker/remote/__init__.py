"""A worker on another machine: run ids come from Celery, and everything else goes over HTTP."""
