# From the repository's root: docker build -f deploy/Dockerfile -t gavel:local .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /out/gavel ./cmd/gavel

# Root certificates and time zones, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/gavel /usr/local/bin/gavel
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
WORKDIR /home/nonroot
EXPOSE 7420 7421
ENTRYPOINT ["/usr/local/bin/gavel"]
