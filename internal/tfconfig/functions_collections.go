package tfconfig

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var anyList = cty.List(cty.DynamicPseudoType)

// sealed carries an argument past cty, which would search all of it for marks.
// A lookup in a large map for each instance would then take quadratic time.
var sealed = func() (t cty.Type) {
	decode := customdecode.CustomExpressionDecoderFunc(func(expr hcl.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
		value, faults := expr.Value(ctx)
		return cty.CapsuleVal(t, &value), faults
	})
	t = cty.CapsuleWithOps("value", reflect.TypeFor[cty.Value](), &cty.CapsuleOps{ExtensionData: func(key any) any {
		if key == customdecode.CustomExpressionDecoder {
			return decode
		}
		return nil
	}})
	return t
}()

// raw makes a function whose arguments arrive as they are. A negative most sets no bound.
func raw(least, most int, f body) function.Function {
	param := function.Parameter{Name: "value", Type: sealed}
	return function.New(&function.Spec{
		Params: slices.Repeat([]function.Parameter{param}, least), VarParam: &param,
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if most >= 0 && len(args) > most {
				return cty.NilVal, fmt.Errorf("it takes at most %d arguments", most)
			}
			values := make([]cty.Value, len(args))
			for i, arg := range args {
				values[i] = *arg.EncapsulatedValue().(*cty.Value)
			}
			return f(values)
		},
	})
}

func to(want cty.Type) function.Function {
	return raw(1, 1, func(args []cty.Value) (cty.Value, error) { return convertTo(args[0], want) })
}

func length(args []cty.Value) (cty.Value, error) {
	v, marks := args[0].Unmark()
	switch t := v.Type(); {
	case v.IsNull(), t == cty.Number, t == cty.Bool:
		return cty.NilVal, errors.New("the argument must be a string or a collection, and not null")
	case t == cty.DynamicPseudoType:
		return cty.UnknownVal(cty.Number).WithMarks(marks), nil
	case t == cty.String:
		return stdlib.Strlen(args[0])
	case t.IsObjectType():
		return cty.NumberIntVal(int64(len(t.AttributeTypes()))).WithMarks(marks), nil
	}
	return v.Length().WithMarks(marks), nil
}

func lookup(args []cty.Value) (cty.Value, error) {
	from, marks := args[0].Unmark()
	key, keyMarks := args[1].Unmark()
	key, err := convert.Convert(key, cty.String)
	t := from.Type()
	switch {
	case err != nil || key.IsNull() || from.IsNull() || !t.IsMapType() && !t.IsObjectType() && t != cty.DynamicPseudoType:
		return cty.NilVal, errors.New("the arguments must be a map and a key, and not null")
	case !from.IsKnown() || !key.IsKnown():
		return cty.DynamicVal.WithMarks(marks, keyMarks), nil
	case t.IsMapType() && len(args) == 3:
		if args[2], err = convert.Convert(args[2], t.ElementType()); err != nil {
			return cty.NilVal, errors.New("the default must be of the type of the map's elements")
		}
	}
	value, missing := hcl.Index(from, key, nil)
	if missing.HasErrors() {
		if len(args) < 3 {
			return cty.NilVal, fmt.Errorf("the map has no key %q", key.AsString())
		}
		value = args[2]
	}
	return value.WithMarks(marks, keyMarks), nil
}

func element(args []cty.Value) (cty.Value, error) {
	at, err := convert.Convert(args[1], cty.Number)
	if err != nil {
		return cty.NilVal, err
	}
	if t := args[0].Type(); t.IsListType() || t.IsTupleType() {
		if value, faults := hcl.Index(args[0], at, nil); !faults.HasErrors() {
			return value, nil
		}
	}
	return stdlib.Element(args[0], at) // wraps around
}

// coalesce, unlike cty's, also passes over empty strings.
func coalesce(args []cty.Value) (cty.Value, error) {
	all, marks := cty.TupleVal(args).UnmarkDeep()
	common, _ := convert.UnifyUnsafe(all.Type().TupleElementTypes())
	if common == cty.NilType {
		return cty.NilVal, errors.New("the arguments must be of one type")
	}
	for _, arg := range all.Elements() {
		value, err := convert.Convert(arg, common)
		if err != nil {
			return cty.NilVal, err
		}
		if !value.IsKnown() {
			return cty.UnknownVal(common).WithMarks(marks), nil
		}
		if !value.IsNull() && (common != cty.String || value.AsString() != "") {
			return value.WithMarks(marks), nil
		}
	}
	return cty.NilVal, errors.New("every argument is null or an empty string")
}

// truth makes anytrue or alltrue, by the element that decides the result.
func truth(decisive bool) function.Function {
	return typed(func(args []cty.Value) (cty.Value, error) {
		result := cty.BoolVal(!decisive)
		for _, item := range args[0].Elements() {
			if !item.IsKnown() {
				result = cty.UnknownVal(cty.Bool)
			} else if (!item.IsNull() && item.True()) == decisive {
				return cty.BoolVal(decisive), nil
			}
		}
		return result, nil
	}, cty.List(cty.Bool))
}

func index(args []cty.Value) (cty.Value, error) {
	if t := args[0].Type(); !t.IsListType() && !t.IsTupleType() {
		return cty.NilVal, errors.New("the first argument must be a list")
	}
	for i, item := range args[0].Elements() {
		if same := item.Equals(args[1]); !same.IsKnown() {
			return cty.UnknownVal(cty.Number), nil
		} else if same.True() {
			return i, nil
		}
	}
	return cty.NilVal, errors.New("the list does not hold the value")
}

func one(args []cty.Value) (cty.Value, error) {
	switch v, t := args[0], args[0].Type(); {
	case !t.IsListType() && !t.IsTupleType() && !t.IsSetType():
	case !v.Length().IsKnown():
		return cty.DynamicVal, nil
	case v.LengthInt() == 1:
		return v.AsValueSlice()[0], nil
	case v.LengthInt() == 0 && t.IsTupleType():
		return cty.NullVal(cty.DynamicPseudoType), nil
	case v.LengthInt() == 0:
		return cty.NullVal(t.ElementType()), nil
	}
	return cty.NilVal, errors.New("the argument must be a list or a set of at most one element")
}

func sum(args []cty.Value) (cty.Value, error) {
	items := args[0].AsValueSlice()
	if len(items) == 0 || slices.ContainsFunc(items, cty.Value.IsNull) {
		return cty.NilVal, errors.New("the list must hold at least one number, and no null")
	}
	total := items[0]
	for _, item := range items[1:] {
		total = total.Add(item)
	}
	return total, nil
}

func transpose(args []cty.Value) (cty.Value, error) {
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(args[0].Type()), nil
	}
	keys := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, errors.New("the map must hold no null")
		}
		for _, item := range list.Elements() {
			keys[item.AsString()] = append(keys[item.AsString()], key)
		}
	}
	lists := map[string]cty.Value{}
	for name, list := range keys {
		lists[name] = cty.ListVal(list)
	}
	return convertTo(cty.ObjectVal(lists), args[0].Type())
}

func matchKeys(args []cty.Value) (cty.Value, error) {
	common, conversions := convert.UnifyUnsafe([]cty.Type{args[1].Type(), args[2].Type()})
	switch {
	case common == cty.NilType || args[0].LengthInt() != args[1].LengthInt():
		return cty.NilVal, errors.New("there must be one key for each value, of the type of those searched for")
	case !cty.TupleVal(args).IsWhollyKnown():
		return cty.UnknownVal(args[0].Type()), nil
	}
	lists := slices.Clone(args[1:])
	for i, conversion := range conversions {
		if conversion != nil {
			var err error
			if lists[i], err = conversion(lists[i]); err != nil {
				return cty.NilVal, err
			}
		}
	}
	var matched []cty.Value
	sought := lists[1].AsValueSlice()
	for i, key := range lists[0].Elements() {
		if slices.ContainsFunc(sought, key.RawEquals) {
			matched = append(matched, args[0].Index(i))
		}
	}
	return convertTo(cty.TupleVal(matched), args[0].Type())
}
