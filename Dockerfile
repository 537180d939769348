# Turnwright with its trainers and Prefect. deploy/compose.yaml runs it as the Prefect server and as the worker.
# For another base image, pass --build-arg BASE=...
ARG BASE=python:3.12-slim
FROM ${BASE}

# Triton compiles a launcher for each GPU kernel, so without a C compiler training on a GPU fails at its first step.
RUN command -v gcc \
    || (apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*)

COPY pyproject.toml constraints.txt README.md LICENSE /opt/turnwright/
COPY turnwright /opt/turnwright/turnwright
# Install what your own domain imports in an image that starts FROM this one.
RUN python3 -m pip install --no-cache-dir --constraint /opt/turnwright/constraints.txt '/opt/turnwright[train]' \
    && rm -r /opt/turnwright \
    && install -d -m 1777 /home/turnwright /project

# Any user id can run it, so that the files in a mounted project are yours. Torch wants a name for that user.
USER 1000:1000
ENV HOME=/home/turnwright \
    USER=turnwright \
    DO_NOT_TRACK=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/turnwright/prefect-ui
WORKDIR /project
CMD ["turnwright", "--help"]
