# The local function. Its queue is in /data, so give that a volume that lasts.
#
#   docker build --tag indexgate .
#   docker run --publish 127.0.0.1:8080:8080 --volume indexgate:/data \
#     --env AZURE_SEARCH_ENDPOINT --env AZURE_SEARCH_API_KEY --env INDEXGATE_TOKEN indexgate

FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags="-s -w -X main.version=$VERSION" -o /out/indexgate-local ./functions/local \
 && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/indexgate-local /indexgate-local
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV INDEXGATE_LISTEN=:8080 INDEXGATE_DATA=/data/indexgate.db
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/indexgate-local"]
