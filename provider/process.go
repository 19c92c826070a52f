package provider

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"
)

// Economize sets the provider's process up for large plans. By default the SDK
// writes a trace line for each attribute, which Terraform parses and drops.
func Economize() {
	if !slices.ContainsFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "TF_LOG") }) {
		for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_PROTO"} {
			_ = os.Setenv(name, "off") // fails only for a malformed name
		}
	}
	// Little stays live, so the default would collect every few calls.
	debug.SetGCPercent(800)
}
