# The whole program, with git. It runs the agent on a mounted project, or serves as a worker's image:
#   docker build -t archimedes .
#   docker run --rm -it -v "$PWD:/project" -e ANTHROPIC_API_KEY archimedes
FROM node:22-bookworm AS build
COPY --from=golang:1.26-bookworm /usr/local/go /usr/local/go
ENV PATH=/usr/local/go/bin:$PATH
WORKDIR /source
COPY . .
RUN make build && scripts/notices.sh >bin/NOTICE

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/bin/archimedes /usr/local/bin/
COPY --from=build /source/bin/NOTICE /usr/share/doc/archimedes/
# The mounted project belongs to another user than the container's.
RUN git config --system safe.directory '*'
WORKDIR /project
ENTRYPOINT ["archimedes"]
