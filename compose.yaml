# dronespot.toml, beside this file, needs host = "0.0.0.0" and a password. See docs/watching.md.
services:
  dronespot:
    build: .
    restart: unless-stopped
    ports:
      - "8470:8470"
    environment:
      TZ: ${TZ:-UTC} # of the times in alerts
    secrets:
      - config
    volumes:
      - data:/data
    stop_grace_period: 30s
    logging:
      driver: local # which rotates, so that the log cannot fill the disk

secrets:
  config:
    file: dronespot.toml

volumes:
  data:
