# Runs `lore ui`. Build it from the repository's root: docker build -f deploy/Dockerfile -t lore .
# The project's tests do not build this image.
FROM python:3.11-slim

# git reads repositories, pst-utils reads Outlook archives, and tini reaps the processes of finished runs.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git pst-utils tini \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir uv \
    && useradd --create-home --uid 1000 lore \
    && install -d -o lore -m 700 /data

WORKDIR /opt/lore
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY lore_pipelines lore_pipelines
COPY assets assets
COPY resources resources
COPY data/sample data/sample
RUN uv sync --locked --no-dev --no-editable --no-cache --compile-bytecode

USER lore
WORKDIR /data
ENV PATH=/opt/lore/.venv/bin:$PATH LORE_HOME=/data/home HF_HOME=/data/models
VOLUME /data
EXPOSE 3000

# This fails unless the web server answers, Lore's assets are loaded, and the daemon has recent heartbeats.
HEALTHCHECK --interval=60s --timeout=45s --start-period=5m CMD ["lore", "health"]
ENTRYPOINT ["tini", "--", "lore"]
CMD ["ui", "--host", "0.0.0.0"]
