package provider

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// The keys of a resource's private state.
const (
	// importKey holds the id by which an object was imported.
	importKey = "import"
	// seenKey holds the revision at which the server last had the resource.
	seenKey = "seen"
)

// private is the framework's private state, whose type it does not export.
type private interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// recall returns the zero value for a key that was never set.
func recall[T string | int64](ctx context.Context, p private, key string) (value T) {
	text, _ := p.GetKey(ctx, key)    // the key is valid
	_ = json.Unmarshal(text, &value) // only remember writes it
	return value
}

func remember[T string | int64](ctx context.Context, p private, key string, value T, diags *diag.Diagnostics) {
	text, _ := json.Marshal(value) // Terraform's strings are UTF-8
	diags.Append(p.SetKey(ctx, key, text)...)
}
