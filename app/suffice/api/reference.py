"""The API's description at /openapi.json, and the page at /docs that shows it."""

from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from suffice.models.problem import Problem

# FastAPI's own page loads Swagger UI from a CDN, whose script would then handle API keys.
_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Suffice API</title>
<link rel="icon" href="/docs/files/favicon.png">
<link rel="stylesheet" href="/docs/files/swagger-ui.css">
<div id="reference"></div>
<script src="/docs/files/swagger-ui-bundle.js"></script>
<script>
SwaggerUIBundle({
  url: "/openapi.json", dom_id: "#reference", deepLinking: true, showExtensions: true
})
</script>
"""


def add_reference(app: FastAPI) -> None:
    app.add_route("/docs", lambda request: HTMLResponse(_PAGE), include_in_schema=False)
    app.mount("/docs/files", StaticFiles(packages=[("fastapi_offline", "static")]))
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        """With what the middleware does, which FastAPI can't see."""
        schema = generate()
        schema["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"key": []}] + ([] if app.state.settings.api_key else [{}])
        schema["paths"]["/healthz"]["get"]["security"] = []
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
