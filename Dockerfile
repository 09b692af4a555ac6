# The engine is pinned for amd64 only: docker build --platform linux/amd64 -t kurir .

FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/ ./cmd/kurir ./deploy/fetchengine

# Kurir's own code fetches the engine, through npm, and verifies its checksum.
FROM node:24-trixie-slim AS engine
COPY --from=build /out/fetchengine /usr/local/bin/
RUN library="$(fetchengine)" && install -m 0644 "$library" /libchdb.so

# The engine needs glibc.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin kurir \
    && install -d -o kurir -g kurir -m 0700 /data
COPY --from=engine /libchdb.so /usr/local/bin/
COPY --from=build /out/kurir /usr/local/bin/

USER 10001
ENV KURIR_DATA=/data KURIR_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
# Override this if you change --listen or give --tls-cert.
HEALTHCHECK --interval=5s --start-period=1m CMD ["curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["kurir"]
CMD ["serve"]
