"""Prints the OpenAPI document, from which the dashboard's types are generated."""

import json

from maskbench_backend.api.app import Api

if __name__ == "__main__":
    print(json.dumps(Api().openapi(), indent=1))
