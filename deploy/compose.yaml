# docker compose --file deploy/compose.yaml up --build
name: tangle

services:
  tangle:
    build: ..
    image: tangle-sidecar:0.1.0
    # No registry has it.
    pull_policy: build
    restart: unless-stopped
    environment:
      TANGLE_TOKEN: ${TANGLE_TOKEN:?set it to a long random text, which applications will send}
      TANGLE_ADMIN_TOKEN: ${TANGLE_ADMIN_TOKEN:?set it to another one, for the web page and actions}
      TANGLE_MEMORY: 512MiB
    # 64 MiB above TANGLE_MEMORY, so that the sidecar sheds load before the kernel kills it.
    mem_limit: 576m
    # On this machine alone. Other services reach it as "tangle".
    ports:
      - 127.0.0.1:4317:4317
      - 127.0.0.1:4318:4318
      - 127.0.0.1:8090:8090
    volumes:
      - data:/var/lib/tangle
    # It may drain for 20 s, and the default is 10.
    stop_grace_period: 30s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
