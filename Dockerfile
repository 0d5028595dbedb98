# Both servers and the daemon, as an ordinary user. docs/deploy.md has the `docker run` line.
ARG BASE=debian:13-slim
FROM ${BASE}

# Keys of policies/packages.toml to leave out. Without headed_browser the image is smaller, and has no
# --headed.
ARG WITHOUT="user_manager"
COPY policies/packages.toml /tmp/
RUN apt-get update \
    && export DEBIAN_FRONTEND=noninteractive \
    && apt-get install -y --no-install-recommends python3-venv tini \
    && packages=$(python3 -c "import sys, tomllib; needs = tomllib.load(sys.stdin.buffer)['debian']['packages']; \
print(*(name for need in needs if need not in sys.argv for name in needs[need]))" $WITHOUT < /tmp/packages.toml) \
    && apt-get install -y --no-install-recommends $packages \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* /tmp/packages.toml

RUN --mount=type=bind,target=/source \
    python3 -m venv /tmp/installer \
    && /tmp/installer/bin/pip install --quiet --no-cache-dir uv \
    && UV_PROJECT_ENVIRONMENT=/opt/pmcp-harness /tmp/installer/bin/uv sync --project /source --python /usr/bin/python3 \
        --frozen --no-dev --extra kubernetes --no-editable --no-cache --compile-bytecode --system-certs \
    && rm -r /tmp/installer \
    && useradd --create-home --uid 1000 pmcp \
    && install -d -o pmcp -g pmcp -m 700 /var/lib/pmcp \
    && install -d -o pmcp -g pmcp /project \
    && install -d -m 1777 /tmp/.X11-unix

ENV PATH=/opt/pmcp-harness/bin:$PATH PMCP_HOME=/var/lib/pmcp PMCP_SERVICE=1 LANG=C.UTF-8
USER 1000:1000
WORKDIR /project
# A killed sandbox leaves orphans, which process 1 must reap.
ENTRYPOINT ["tini", "--"]
CMD ["harness", "stdio"]
