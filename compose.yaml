# Serves the project in REEF_PROJECT on this machine's loopback. See docs/reference/daemon.md.

services:
  reef:
    build: .
    user: "${REEF_UID:-1000}:${REEF_GID:-1000}"
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports:
      - "127.0.0.1:${REEF_PORT:-4300}:4300"
    environment:
      REEF_DAEMON_TOKEN: "${REEF_DAEMON_TOKEN:?set it to a long secret}"
      REEF_ALLOWED_ORIGINS: "${REEF_ALLOWED_ORIGINS:-}"
    volumes:
      - type: bind
        source: "${REEF_PROJECT:?set it to the folder of the project}"
        target: /project
        bind:
          create_host_path: false
      - state:/state
    tmpfs:
      # A run works in a copy of the tree, whose scripts have to be able to start.
      - /tmp:exec,mode=1777

volumes:
  state:
