# The function for Azure Container Apps. Build it from the root of the checkout, in a registry of your own:
#
#   az acr build --registry REGISTRY --image indexgate-azure:TAG --file functions/azure/Dockerfile .
#
# That builder knows none of BuildKit's additions to the syntax, so this file uses none.

FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w -X main.version=$VERSION" -o /out/indexgate-azure ./functions/azure

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/indexgate-azure /indexgate-azure
USER 65532:65532
ENV INDEXGATE_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["/indexgate-azure"]
