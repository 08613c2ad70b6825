# A team server: two replicas behind a proxy, on one PostgreSQL. See docs/server.md.
name: foldmem

services:
  database:
    image: postgres:15
    environment:
      POSTGRES_USER: foldmem
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=foldmem]
      interval: 5s
    restart: unless-stopped

  server:
    build: .
    command: [foldmem, serve, --host, 0.0.0.0, --allow-host, "${SERVER_NAME:-localhost}"]
    environment:
      FOLDMEM_URL: postgresql://foldmem@database/foldmem
      PGPASSWORD: *password
    deploy:
      replicas: 2
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped

  proxy:
    image: caddy:2
    ports:
      - 127.0.0.1:8765:8765
    configs:
      - source: proxy
        target: /etc/caddy/Caddyfile
    depends_on: [server]
    restart: unless-stopped

configs:
  proxy:
    content: |
      :8765 {
        reverse_proxy {
          dynamic a server 8765 {
            refresh 5s
          }
          lb_try_duration 10s
        }
      }

volumes:
  database:
