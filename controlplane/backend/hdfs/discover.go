package hdfs

import (
	"context"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/schemas"
)

// Discover implements backend.Backend. A dataset's import id is NAME:PATH.
func (b *Backend) Discover(ctx context.Context, ref schemas.Ref, found schemas.Value) (schemas.Value, error) {
	name, text, _ := strings.Cut(ref.ID, ":")
	var p schemas.Path
	if valid := p.UnmarshalText([]byte(text)) == nil; ref.Kind != schemas.DatasetKind.Name || !valid {
		return found, nil
	}
	r, err := b.recent.Get(ctx, time.Now(), b.observe)
	if err != nil {
		return found, err
	}
	x := b.newSession(nil, r)
	at, mount := r.locate(p)
	status, err := x.stat(ctx, at)
	if err != nil || status == nil && mount.Source != string(p) {
		return found, err
	}
	found = schemas.DatasetKind.Identity(name).With("path", schemas.Str(text))
	have := state.Fields{}
	if status != nil {
		_, err = x.readQuota(ctx, at, have)
	}
	return withQuota(found, have), err
}

// withQuota adds the limits among a directory's fields to a dataset's attributes.
func withQuota(attributes schemas.Value, have state.Fields) schemas.Value {
	if files := have[fieldFiles]; files != "" {
		attributes = attributes.With("quota", attributes.Get("quota").With("files", schemas.Value{Shape: schemas.Number, Text: files}))
	}
	if space := have[fieldSpace]; space != "" {
		attributes = attributes.With("quota", attributes.Get("quota").With("raw_space", schemas.Str(space)))
	}
	return attributes
}
