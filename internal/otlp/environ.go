package otlp

import (
	"slices"
	"strings"
)

// Path is where a Receiver stands under a gateway line's URL.
const Path = "/otlp"

// overruled begins the names of variables that would send spans elsewhere, carry a vendor's key, or lose part of a span.
var overruled = []string{
	"OTEL_EXPORTER_OTLP_", "OTEL_TRACES_", "OTEL_BSP_", "OTEL_ATTRIBUTE_", "OTEL_SPAN_ATTRIBUTE_",
}

// Environ returns environ with the variables that make an OpenTelemetry SDK send every span to base, and soon.
func Environ(environ []string, base string) []string {
	environ = slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		return slices.ContainsFunc(overruled, func(prefix string) bool {
			return len(variable) > len(prefix) && strings.EqualFold(variable[:len(prefix)], prefix)
		})
	})
	// The variables for traces alone would win, so they are set too, before a .env file can set them.
	return append(environ,
		"OTEL_EXPORTER_OTLP_ENDPOINT="+base, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+base+tracesPath,
		"OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf",
		"OTEL_TRACES_SAMPLER=always_on", "OTEL_BSP_SCHEDULE_DELAY=10",
	)
}
