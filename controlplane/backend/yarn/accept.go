package yarn

import (
	"slices"
	"strconv"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Accept implements backend.Backend.
func (b *Backend) Accept(s *state.Snapshot, r *state.Resource, attributes schemas.Value, edit wire.Drift) (schemas.Value, string) {
	group := r.Spec.(*schemas.ResourceGroup)
	idcs := slices.DeleteFunc(b.config.Site.Names(), func(idc string) bool { return !group.ExistsIn(s, idc) })
	set := func(name string, value schemas.Value) schemas.Value {
		return override(attributes, idcs, group.IDCs == nil, b.config.IDC, name, value)
	}
	everywhere := ""
	if len(idcs) > 1 {
		everywhere = "it cannot differ between data centres, so the others get it too"
	}
	value, has := schemas.Value{}, parseShare(edit.Observed)
	if _, err := strconv.ParseFloat(edit.Observed, 64); err == nil || has.form == weight {
		value = schemas.Num(has.amount)
	}
	switch declared := group.In(b.config.IDC); {
	case edit.Field == keyCapacity && has.form == weight && declared.CapacityPercent == 0:
		return set("weight", value), ""
	case edit.Field == keyCapacity && has.form == percent && declared.Weight == 0:
		return set("capacity_percent", value), ""
	case shareAttributes[edit.Field] != "" && (value.Shape != schemas.Null || edit.Observed == ""):
		return set(shareAttributes[edit.Field], value), ""
	case edit.Field == keyOrdering && edit.Observed == orderings["weighted"]:
		return attributes.With("scheduling", schemas.Str("weighted")), everywhere
	case edit.Field == keyOrdering && edit.Observed == orderings["fifo"]:
		return attributes.With("scheduling", schemas.Str("fifo")), everywhere
	case slices.Contains(schemas.YarnSettingKeys(), edit.Field) && edit.Observed != "":
		return attributes.With("yarn_settings", attributes.Get("yarn_settings").With(edit.Field, schemas.Str(edit.Observed))), everywhere
	case attributes.Get("yarn_settings").Get(edit.Field).Shape != schemas.Null:
		return attributes.With("yarn_settings", attributes.Get("yarn_settings").With(edit.Field, schemas.Value{})), everywhere
	}
	return schemas.Value{}, ""
}

// override gives a share's attribute a value in one data centre, and keeps what
// it comes to in the others. The group's own has it if all then agree, and a
// group that was everywhere lists its data centres only if it must.
func override(attributes schemas.Value, idcs []string, everywhere bool, changed, name string, value schemas.Value) schemas.Value {
	typed, own := attributes.Get("idcs"), attributes.Get(name)
	values := map[string]schemas.Value{}
	for _, idc := range idcs {
		if values[idc] = typed.Get(idc).Get(name); values[idc].Shape == schemas.Null {
			values[idc] = own
		}
	}
	values[changed] = value
	if !slices.ContainsFunc(idcs, func(idc string) bool { return !values[idc].Equal(value) }) || value.Shape == schemas.Null {
		own = value
	}
	overrides := schemas.Obj()
	for _, idc := range idcs {
		differing := values[idc]
		if differing.Equal(own) {
			differing = schemas.Value{}
		}
		overrides = overrides.With(idc, schemas.Obj(slices.Clone(typed.Get(idc).Fields)...).With(name, differing))
	}
	if everywhere && !slices.ContainsFunc(overrides.Fields, func(f schemas.Field) bool { return len(f.Value.Fields) > 0 }) {
		overrides = schemas.Value{}
	}
	return attributes.With(name, own).With("idcs", overrides)
}
