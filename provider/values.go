package provider

import (
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// precision is that of Terraform's own numbers.
const precision = 512

// fromTerraform converts a value, and leaves out an object's null attributes.
// As cannot fail here, since each target follows from the value's own type.
func fromTerraform(v tftypes.Value) (out schemas.Value) {
	switch {
	case !v.IsKnown():
		return schemas.Value{Shape: schemas.Unknown}
	case v.IsNull():
		return out
	}
	switch t := v.Type().(type) {
	case tftypes.List:
		var items []tftypes.Value
		_ = v.As(&items)
		out.Shape = schemas.List
		for _, item := range items {
			out.Items = append(out.Items, fromTerraform(item))
		}
		return out
	case tftypes.Object, tftypes.Map:
		var members map[string]tftypes.Value
		_ = v.As(&members)
		_, isMap := t.(tftypes.Map)
		var fields []schemas.Field
		for name, member := range members {
			if isMap || !member.IsNull() {
				fields = append(fields, schemas.Field{Name: name, Value: fromTerraform(member)})
			}
		}
		return schemas.Obj(fields...)
	}
	return scalarFromTerraform(v)
}

func scalarFromTerraform(v tftypes.Value) schemas.Value {
	switch {
	case v.Type().Is(tftypes.Number):
		var number big.Float
		_ = v.As(&number)
		// Far outside every range, a number's digits would take long to print.
		if exponent := number.MantExp(nil); number.IsInf() || exponent > 1000 || exponent < -1000 {
			return schemas.Value{Shape: schemas.Number, Text: "1e999"}
		}
		return schemas.Value{Shape: schemas.Number, Text: numberText(&number)}
	case v.Type().Is(tftypes.Bool):
		var flag bool
		_ = v.As(&flag)
		return schemas.Flag(flag)
	}
	var text string
	_ = v.As(&text)
	return schemas.Str(text)
}

func numberText(number *big.Float) string {
	if number.IsInt() {
		return number.Text('f', 0)
	}
	return number.SetPrec(precision).Text('f', -1)
}

// toTerraform converts a value to a type. What does not fit the type, as from
// a newer server, is null.
func toTerraform(t tftypes.Type, v schemas.Value) tftypes.Value {
	switch v.Shape {
	case schemas.Null:
		return tftypes.NewValue(t, nil)
	case schemas.Unknown:
		return tftypes.NewValue(t, tftypes.UnknownValue)
	}
	switch t := t.(type) {
	case tftypes.List:
		items := make([]tftypes.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = toTerraform(t.ElementType, item)
		}
		return tftypes.NewValue(t, items)
	case tftypes.Map:
		members := make(map[string]tftypes.Value, len(v.Fields))
		for _, f := range v.Fields {
			members[f.Name] = toTerraform(t.ElementType, f.Value)
		}
		return tftypes.NewValue(t, members)
	case tftypes.Object:
		members := make(map[string]tftypes.Value, len(t.AttributeTypes))
		for name, member := range t.AttributeTypes {
			members[name] = toTerraform(member, v.Get(name))
		}
		return tftypes.NewValue(t, members)
	}
	switch {
	case t.Is(tftypes.String):
		return tftypes.NewValue(t, v.Text)
	case t.Is(tftypes.Bool):
		return tftypes.NewValue(t, v.Text == "true")
	}
	if number, _, err := big.ParseFloat(v.Text, 10, precision, big.ToNearestEven); err == nil {
		return tftypes.NewValue(t, number)
	}
	return tftypes.NewValue(t, nil)
}

// stateOf joins attributes with what the server computed.
func stateOf(t tftypes.Type, attributes schemas.Value, c wire.Computed) tftypes.Value {
	drift := schemas.Value{Shape: schemas.List}
	for _, d := range c.Drift {
		if d.Paused {
			continue
		}
		drift.Items = append(drift.Items, texts("backend", d.Backend, "object", d.Object, "field", d.Field, "declared", d.Declared, "observed", d.Observed))
	}
	return toTerraform(t, attributes.With(attrID, schemas.Str(c.ID)).With(attrDrift, drift).
		With(attrStatus, texts("phase", string(c.Status.Phase), "reason", c.Status.Reason,
			"rank", string(c.Status.Rank), "runs_in", c.Status.RunsIn, "promoted_by", c.Status.PromotedBy)))
}

// texts makes an object of names and strings in turn.
func texts(pairs ...string) schemas.Value {
	var fields []schemas.Field
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, schemas.Field{Name: pairs[i], Value: schemas.Str(pairs[i+1])})
	}
	return schemas.Obj(fields...)
}

func phaseOf(state schemas.Value) wire.Phase {
	return wire.Phase(state.Get(attrStatus).Get("phase").Text)
}
