package yarn

import (
	"context"
	"slices"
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
	return b.fold(found, c.describe(path), c.describeShare(path)), nil
}

// fold is merge, and lists no data centres for a group that is alike in all.
func (b *Backend) fold(group, settings, share schemas.Value) schemas.Value {
	group = merge(group, b.config.IDC, settings, share)
	idcs := group.Get("idcs").Fields
	if len(idcs) == len(b.config.Site) && !slices.ContainsFunc(idcs, func(f schemas.Field) bool { return len(f.Value.Fields) > 0 }) {
		return group.With("idcs", schemas.Value{})
	}
	return group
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
		if value := c.get(path, key); schemas.YarnSettingKey(key).Check(value) == nil {
			attributes = attributes.With("yarn_settings", attributes.Get("yarn_settings").With(key, schemas.Str(value)))
		}
	}
	return attributes
}

// shareAttributes names the attribute of each key that may differ between data centres, but for the capacity.
var shareAttributes = map[string]string{"maximum-capacity": "max_percent", "max-parallel-apps": "max_running"}

// describeShare has only the values that lakeform would write just as they are.
func (c *cluster) describeShare(path string) schemas.Value {
	attributes := schemas.Obj()
	add := func(name, key string, s share) {
		t := schemas.ResourceGroupKind.Type.Attr(name).Type
		if t.Min <= s.amount && s.amount <= t.Max && c.field(path, key) == s.String() {
			attributes = attributes.With(name, schemas.Value{Shape: schemas.Number, Text: share{percent, s.amount}.String()})
		}
	}
	own := parseShare(c.get(path, keyCapacity))
	if own.form != absolute && !c.mixed[parentOf(path)] {
		add(map[form]string{weight: "weight", percent: "capacity_percent"}[own.form], keyCapacity, own)
	}
	for key, name := range shareAttributes {
		if s := parseShare(c.get(path, key)); s.form == percent {
			add(name, key, s)
		}
	}
	return attributes
}
