package yarn

import (
	"context"
	"slices"
	"strconv"
	"time"

	"lakeform.local/lakeform/schemas"
)

// Discover implements backend.Backend.
func (b *Backend) Discover(ctx context.Context, ref schemas.Ref, found schemas.Value) (schemas.Value, error) {
	if ref.Kind != schemas.ResourceGroupKind.Name {
		return found, nil
	}
	c, err := b.recent.Get(ctx, time.Now(), b.observe)
	path := root + "." + ref.ID
	if err != nil || !c.has(path) {
		return found, err
	}
	found = merge(found, b.config.IDC, c.describe(path), c.describeShare(path))
	idcs := found.Get("idcs").Fields
	if len(idcs) == len(b.config.Site) && !slices.ContainsFunc(idcs, func(f schemas.Field) bool { return len(f.Value.Fields) > 0 }) {
		found = found.With("idcs", schemas.Value{})
	}
	return found, nil
}

// merge adds one data centre's queue to a group. The group's own attributes are
// those that all have alike, so that adopting it as found changes none of them.
func merge(group schemas.Value, idc string, settings, share schemas.Value) schemas.Value {
	if group.Shape == schemas.Null {
		return schemas.Obj(slices.Concat(settings.Fields, share.Fields)...).With("idcs", schemas.Obj().With(idc, schemas.Obj()))
	}
	idcs, shareType := group.Get("idcs"), schemas.ResourceGroupKind.Type.Attr("idcs").Type.Elem
	for _, field := range group.Fields {
		switch {
		case field.Name == "idcs" || field.Value.Equal(settings.Get(field.Name)):
		case field.Value.Equal(share.Get(field.Name)):
			share = share.With(field.Name, schemas.Value{})
		default:
			group = group.With(field.Name, schemas.Value{})
			for _, earlier := range idcs.Fields {
				if shareType.Attr(field.Name) != nil {
					idcs = idcs.With(earlier.Name, earlier.Value.With(field.Name, field.Value))
				}
			}
		}
	}
	return group.With("idcs", idcs.With(idc, share))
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
