# A relay behind Caddy, which gets its certificate. Settings go in .env; see docs/hosting-a-relay.md.
name: jucode-relay

services:
  relay:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command:
      - --trusted-proxy=172.30.77.0/24
      - --push-contact=https://${RELAY_DOMAIN:?set RELAY_DOMAIN to the name of this server}
    environment:
      - GETUI_APP_ID
      - GETUI_APP_KEY
      - GETUI_MASTER_SECRET
      - GETUI_INTENT
      - JUCODE_NATS
      - JUCODE_LOG
    volumes:
      - relay:/data
    ulimits:
      nofile: 65536
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  caddy:
    image: caddy:2
    environment:
      RELAY_DOMAIN: ${RELAY_DOMAIN}
      RELAY_ADDRESS: relay:7799
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    ulimits:
      nofile: 65536
    depends_on: [relay]
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        # Fixed, so that the relay can trust it.
        - subnet: 172.30.77.0/24

volumes:
  relay:
  caddy:
