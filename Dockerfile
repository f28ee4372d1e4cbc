# Serves the project that is mounted at /project. See docs/reference/daemon.md.

FROM python:3.13-slim AS build
COPY pyproject.toml hatch_build.py README.md /source/
COPY reef_lsp /source/reef_lsp
RUN python -m venv /opt/reef && /opt/reef/bin/pip install --no-cache-dir /source

FROM python:3.13-slim
# The state folder is open to any user id, as compose.yaml runs Reef as the project's owner.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory /project \
    && useradd --uid 1000 --no-create-home --home-dir /state reef \
    && install --directory --mode 1777 /state
COPY --from=build /opt/reef /opt/reef
ENV PATH=/opt/reef/bin:$PATH HOME=/state REEF_HOME=/state/reef
USER 1000:1000
WORKDIR /project
VOLUME /state
EXPOSE 4300
HEALTHCHECK CMD ["python", "-I", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:4300/health', timeout=5)"]
ENTRYPOINT ["reef"]
# A published port does not reach the container's loopback. Reef refuses this address unless
# REEF_DAEMON_TOKEN is set.
CMD ["serve", "4300", "--host", "0.0.0.0"]
