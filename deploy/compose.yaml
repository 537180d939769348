# Prefect with its UI, a worker, and vLLM. Only this machine can reach the ports. See docs/scheduling.md.
# MODEL and TOOL_CALL_PARSER choose the model, and HF_TOKEN and VLLM_API_KEY are passed on.
x-turnwright: &turnwright
  image: turnwright
  user: ${RUN_AS:-1000:1000}
  init: true
  restart: unless-stopped

services:
  prefect:
    <<: *turnwright
    build: ..
    command: prefect server start --host 0.0.0.0
    environment:
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_LOGIN:?choose a NAME:PASSWORD for the Prefect UI}
      PREFECT_SERVER_UI_API_URL: /api
      # In memory, a run's slot would be lost in a restart and never come free.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
    ports: ["127.0.0.1:4200:4200"]
    volumes: ["prefect:/home/turnwright"]
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 10s
      start_period: 5m

  worker:
    <<: *turnwright
    pull_policy: never # it is the image that `prefect` builds
    command:
      - sh
      - -ec
      - |
        prefect --no-prompt work-pool create turnwright --type process --overwrite
        prefect --no-prompt deploy --all
        exec prefect worker start --pool turnwright
    environment:
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: ${PREFECT_LOGIN}
      VLLM_API_KEY: ${VLLM_API_KEY:-}
      HF_TOKEN: ${HF_TOKEN:-}
    volumes: [".:/project", "worker:/home/turnwright"]
    stop_grace_period: 1m
    depends_on:
      prefect: {condition: service_healthy}
      vllm: {condition: service_healthy}

  vllm:
    image: vllm/vllm-openai:v0.35.0
    entrypoint: [vllm, serve]
    command:
      - ${MODEL:-Qwen/Qwen3-8B}
      - --enable-auto-tool-choice
      - --tool-call-parser=${TOOL_CALL_PARSER:-hermes}
      - --enable-prompt-tokens-details
      - '--default-chat-template-kwargs={"enable_thinking": false}'
    environment:
      VLLM_API_KEY: ${VLLM_API_KEY:-}
      HF_TOKEN: ${HF_TOKEN:-}
      VLLM_NO_USAGE_STATS: "1"
      DO_NOT_TRACK: "1"
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["models:/root/.cache/huggingface"]
    shm_size: 8g
    restart: unless-stopped
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      start_period: 30m
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  prefect:
  worker:
  models:
