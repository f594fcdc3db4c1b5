# From the repository's root: docker build -f deploy/Dockerfile -t mediastance .
FROM python:3.15-slim

COPY . /src
RUN pip install --no-cache-dir uv \
    && UV_PROJECT_ENVIRONMENT=/opt/venv uv sync --project /src --locked --no-build --no-editable --no-cache \
        --compile-bytecode \
    && useradd --create-home --uid 1000 mediastance \
    && install -d -o mediastance /study /home/mediastance/.cache /home/mediastance/.prefect

ENV PATH=/opt/venv/bin:$PATH \
    DO_NOT_TRACK=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/mediastance/ui \
    MEDIASTANCE_WORKSPACE=/study
USER mediastance
WORKDIR /study
CMD ["mediastance", "status"]
