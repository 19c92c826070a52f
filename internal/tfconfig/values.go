package tfconfig

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"lakeform.local/lakeform/schemas"
)

// mark is a cty mark, named as the argument of a variable that sets it.
type mark string

const sensitive, ephemeral mark = "sensitive", "ephemeral"

var unknown = schemas.Value{Shape: schemas.Unknown}

// kindTypes is a kind as Terraform sees it.
type kindTypes struct {
	given  []cty.Type // of each attribute, with optional members
	object cty.Type
}

var allTypes = sync.OnceValue(func() map[*schemas.Kind]*kindTypes {
	all := map[*schemas.Kind]*kindTypes{}
	for _, kind := range schemas.Kinds {
		types := &kindTypes{}
		members := map[string]cty.Type{attrID: cty.String, attrStatus: cty.DynamicPseudoType, attrDrift: cty.DynamicPseudoType}
		for _, attr := range kind.Type.Attrs {
			types.given = append(types.given, ctyType(attr.Type))
			members[attr.Name] = ctyType(attr.Type).WithoutOptionalAttributesDeep()
		}
		types.object, all[kind] = cty.Object(members), types
	}
	return all
})

func typesOf(kind *schemas.Kind) *kindTypes { return allTypes()[kind] }

func ctyType(t *schemas.Type) cty.Type {
	switch {
	case t.Shape == schemas.String:
		return cty.String
	case t.Shape == schemas.Number:
		return cty.Number
	case t.Shape == schemas.Bool:
		return cty.Bool
	case t.Shape == schemas.List:
		return cty.List(ctyType(t.Elem))
	case t.Elem != nil:
		return cty.Map(ctyType(t.Elem))
	}
	members := map[string]cty.Type{}
	var optional []string
	for _, attr := range t.Attrs {
		if members[attr.Name] = ctyType(attr.Type); !attr.Required {
			optional = append(optional, attr.Name)
		}
	}
	return cty.ObjectWithOptionalAttrs(members, optional)
}

// convertTo is convert.Convert, with the path in its errors.
func convertTo(v cty.Value, want cty.Type) (cty.Value, error) {
	if want == cty.DynamicPseudoType || want.IsPrimitiveType() && v.Type().Equals(want) {
		return v, nil
	}
	if converted, ok := convertElements(v, want); ok {
		return converted, nil
	}
	v, err := convert.Convert(v, want)
	if inner, ok := errors.AsType[cty.PathError](err); ok && len(inner.Path) > 0 {
		at := ""
		for _, step := range inner.Path {
			switch step := step.(type) {
			case cty.GetAttrStep:
				at += "." + step.Name
			case cty.IndexStep:
				if key, _ := step.Key.Unmark(); key.IsKnown() && !key.IsNull() && (key.Type() == cty.String || key.Type() == cty.Number) {
					at += keyText(key)
				}
			}
		}
		err = fmt.Errorf("at %s: %w", at, err)
	}
	return v, err
}

// convertElements makes a collection of a tuple or an object whose elements come
// out alike. convert.Convert compares their types pairwise, which takes minutes
// on a large one.
func convertElements(v cty.Value, want cty.Type) (cty.Value, bool) {
	fits := v.Type().IsObjectType() && want.IsMapType() || v.Type().IsTupleType() && (want.IsListType() || want.IsSetType())
	if !fits || v.IsMarked() || !v.IsKnown() || v.IsNull() || v.LengthInt() == 0 {
		return v, false
	}
	items, members := make([]cty.Value, 0, v.LengthInt()), map[string]cty.Value{}
	for key, element := range v.Elements() {
		item, err := convertTo(element, want.ElementType())
		if err != nil || item.Type().HasDynamicTypes() || len(items) > 0 && !item.Type().Equals(items[0].Type()) {
			return v, false
		}
		if items = append(items, item); want.IsMapType() {
			members[key.AsString()] = item
		}
	}
	switch {
	case want.IsMapType():
		return cty.MapVal(members), true
	case want.IsSetType():
		return cty.SetVal(items), true
	}
	return cty.ListVal(items), true
}

// sender converts values as the provider does, and notes their marks.
type sender struct{ sensitive, ephemeral bool }

func (s *sender) value(v cty.Value) schemas.Value {
	s.sensitive, s.ephemeral = s.sensitive || v.HasMark(sensitive), s.ephemeral || v.HasMark(ephemeral)
	v, _ = v.Unmark()
	switch t := v.Type(); {
	case !v.IsKnown():
		return unknown
	case v.IsNull():
		return schemas.Value{}
	case t == cty.String:
		return schemas.Str(v.AsString())
	case t == cty.Bool:
		return schemas.Flag(v.True())
	case t == cty.Number:
		return schemas.Value{Shape: schemas.Number, Text: numberText(v.AsBigFloat())}
	case t.IsListType():
		list := schemas.Value{Shape: schemas.List}
		for _, item := range v.Elements() {
			list.Items = append(list.Items, s.value(item))
		}
		return list
	}
	var fields []schemas.Field
	for key, member := range v.Elements() {
		if value := s.value(member); value.Shape != schemas.Null || v.Type().IsMapType() {
			fields = append(fields, schemas.Field{Name: key.AsString(), Value: value})
		}
	}
	return schemas.Obj(fields...)
}

func numberText(number *big.Float) string {
	const precision = 512 // of Terraform's numbers
	if whole, accuracy := number.Int64(); accuracy == big.Exact {
		return strconv.FormatInt(whole, 10)
	}
	// Far outside every range, a number's digits would take long to print.
	if exponent := number.MantExp(nil); number.IsInf() || exponent > 1000 || exponent < -1000 {
		return "1e999"
	}
	if number.IsInt() {
		return number.Text('f', 0)
	}
	return number.SetPrec(precision).Text('f', -1)
}

// received converts a stored value. What does not fit the type, as from a newer server, is null.
func received(v schemas.Value, t cty.Type) cty.Value {
	switch {
	case v.Shape == schemas.String && t == cty.String:
		return cty.StringVal(v.Text)
	case v.Shape == schemas.Bool && t == cty.Bool:
		return cty.BoolVal(v.Text == "true")
	case v.Shape == schemas.Number && t == cty.Number:
		if number, err := cty.ParseNumberVal(v.Text); err == nil {
			return number
		}
	case v.Shape == schemas.List && t.IsListType():
		if len(v.Items) == 0 {
			return cty.ListValEmpty(t.ElementType())
		}
		items := make([]cty.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = received(item, t.ElementType())
		}
		return cty.ListVal(items)
	case v.Shape == schemas.Object && t.IsMapType():
		if len(v.Fields) == 0 {
			return cty.MapValEmpty(t.ElementType())
		}
		members := map[string]cty.Value{}
		for _, f := range v.Fields {
			members[f.Name] = received(f.Value, t.ElementType())
		}
		return cty.MapVal(members)
	case v.Shape == schemas.Object && t.IsObjectType():
		members := map[string]cty.Value{}
		for name, member := range t.AttributeTypes() {
			members[name] = received(v.Get(name), member)
		}
		return cty.ObjectVal(members)
	}
	return cty.NullVal(t)
}
