package yarn

import (
	"context"
	"slices"
	"strconv"
	"time"

	"lakeform.local/lakeform/schemas"
)

// Discover implements backend.Backend. The first data centre that has the
// queue gives the group's own values, and the others their differences.
func (b *Backend) Discover(ctx context.Context, ref schemas.Ref, found schemas.Value) (schemas.Value, error) {
	if ref.Kind != schemas.ResourceGroupKind.Name {
		return found, nil
	}
	c, err := b.recent.Get(ctx, time.Now(), b.observe)
	path := root + "." + ref.ID
	if err != nil || !c.has(path) {
		return found, err
	}
	first := found.Shape == schemas.Null
	if first {
		found = c.describe(path).With("idcs", schemas.Obj())
	}
	overrides := schemas.Obj()
	for _, field := range c.describeShare(path).Fields {
		if first {
			found = found.With(field.Name, field.Value)
		} else if !found.Get(field.Name).Equal(field.Value) {
			overrides = overrides.With(field.Name, field.Value)
		}
	}
	idcs := found.Get("idcs").With(b.config.IDC, overrides)
	if len(idcs.Fields) == len(b.config.Site) && !slices.ContainsFunc(idcs.Fields, func(f schemas.Field) bool { return len(f.Value.Fields) > 0 }) {
		idcs = schemas.Value{}
	}
	return found.With("idcs", idcs), nil
}

func (c *cluster) describe(path string) schemas.Value {
	attributes := schemas.ResourceGroupKind.Identity(idOf(path))
	if c.get(path, keyOrdering) == orderings["weighted"] {
		attributes = attributes.With("scheduling", schemas.Str("weighted"))
	}
	for _, key := range schemas.YarnSettingKeys() {
		if value := c.get(path, key); value != "" {
			attributes = attributes.With("yarn_settings", attributes.Get("yarn_settings").With(key, schemas.Str(value)))
		}
	}
	return attributes
}

func (c *cluster) describeShare(path string) schemas.Value {
	attributes := schemas.Obj()
	if s := parseShare(c.get(path, keyCapacity)); s.amount > 0 {
		attributes = attributes.With(map[form]string{weight: "weight", percent: "capacity_percent"}[s.form], schemas.Num(s.amount))
	}
	if s := parseShare(c.get(path, "maximum-capacity")); s.form == percent && s.amount > 0 {
		attributes = attributes.With("max_percent", schemas.Num(s.amount))
	}
	if most, err := strconv.Atoi(c.get(path, "max-parallel-apps")); err == nil {
		attributes = attributes.With("max_running", schemas.Num(float64(most)))
	}
	return attributes
}
