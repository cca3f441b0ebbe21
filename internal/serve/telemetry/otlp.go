package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/go-logr/logr/funcr"
	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/gavel/gavel/pkg/version"
)

// tracingWanted reads the standard variables that the SDK leaves to its caller.
func tracingWanted() (bool, error) {
	name := "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
	if setting(name) == "" {
		name = "OTEL_EXPORTER_OTLP_ENDPOINT"
	}
	if setting(name) == "" || strings.EqualFold(setting("OTEL_SDK_DISABLED"), "true") || strings.EqualFold(setting("OTEL_TRACES_EXPORTER"), "none") {
		return false, nil
	}
	// Given a URL that it cannot read, the exporter would send to its default address.
	if endpoint, err := url.Parse(setting(name)); err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return false, fmt.Errorf("%s must be a URL that starts with http:// or https://, such as http://collector:4318", name)
	}
	if strings.EqualFold(cmp.Or(setting("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), setting("OTEL_EXPORTER_OTLP_PROTOCOL")), "grpc") {
		return false, errors.New("traces are sent over HTTP, not gRPC: set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf " +
			"and name the collector's HTTP port, usually 4318")
	}
	return true, nil
}

func setting(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// newProvider leaves the sampler, headers, certificates and batching to the SDK's own variables.
func newProvider(ctx context.Context, log zerolog.Logger) (*sdktrace.TracerProvider, error) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn().Err(err).Msg("tracing failed") }))
	// The SDK's complaint about a malformed header would quote it, key and all.
	otel.SetLogger(funcr.New(
		func(_, complaint string) { log.Warn().Str("cause", complaint).Msg("check the OTEL_ variables") },
		funcr.Options{RenderArgsHook: func([]any) []any { return nil }},
	))
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "gavel"), attribute.String("service.version", version.String())),
		resource.WithHost(), resource.WithFromEnv(),
	)
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES must be a list such as team=risk,region=eu: %w", err)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot start the trace exporter: %w", err)
	}
	return sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service), sdktrace.WithIDGenerator(caseIDs{})), nil
}
