FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /src
ENV UV_PROJECT_ENVIRONMENT=/opt/suffice UV_LINK_MODE=copy
COPY pyproject.toml uv.lock README.md ./
RUN uv sync --frozen --no-default-groups --no-install-project
COPY app app
COPY migrations migrations
COPY examples examples
RUN uv sync --frozen --no-default-groups --no-editable

FROM python:3.15-slim
RUN useradd --system --uid 10001 suffice && install -d -m 700 -o suffice /data
COPY --from=build /opt/suffice /opt/suffice
ENV PATH=/opt/suffice/bin:$PATH SUFFICE_DATA_DIR=/data
USER suffice
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["suffice"]
CMD ["serve", "--host", "0.0.0.0"]
