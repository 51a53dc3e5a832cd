# The proxy, for a team or a fleet. docs/deploy.md shows how to run it.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY bindings bindings
COPY crates crates
RUN cargo build --locked --release --bin checkrein

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/checkrein checkrein
COPY --from=build /source/target/release/checkrein /usr/local/bin/checkrein
USER 10001
ENV CHECKREIN_HOME=/var/lib/checkrein
VOLUME /var/lib/checkrein
# Mount checkrein.toml and agent-rules.md here.
WORKDIR /etc/checkrein
EXPOSE 4141
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:4141/healthz"]
# tini passes signals on, and reaps what a notice's command leaves behind.
ENTRYPOINT ["tini", "--", "checkrein"]
CMD ["proxy", "--listen", "0.0.0.0:4141"]
