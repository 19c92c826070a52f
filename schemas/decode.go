package schemas

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Limits on one resource, set well above real use.
const (
	MaxTextBytes = 8192
	MaxItems     = 5000
	// Terraform writes a quotient such as 100/3 with about 155 digits.
	maxNumberBytes = 200
)

// Link is a reference from an attribute to another resource.
type Link struct {
	Attribute string
	To        Ref
}

// Same reports whether two links differ at most in their place in a list.
func (l Link) Same(other Link) bool {
	return l.To == other.To && RootOf(l.Attribute) == RootOf(other.Attribute)
}

// Declaration is a resource as its user typed it and as lakeform reads it.
type Declaration struct {
	Ref
	Attributes Value // as typed, less attributes that are null
	Spec       Spec
	Links      []Link
}

// Decode checks attributes against the kind's definition and returns every
// fault at once. A faulty or Unknown attribute is left unset in the Spec, so
// that later checks can still judge the others.
func (k *Kind) Decode(id string, attributes Value) (Declaration, []Verdict) {
	d := decoder{Findings: Findings{Ref: k.Ref(id)}}
	spec := reflect.New(k.goType)
	d.value(k.Type, "", attributes, spec.Elem())
	return Declaration{
		Ref:        d.Ref,
		Attributes: k.Type.withoutNulls(attributes),
		Spec:       spec.Interface().(Spec),
		Links:      d.links,
	}, d.Verdicts
}

// Validate is Decode followed by the kind's own rules: all that can be known
// without a server.
func (k *Kind) Validate(id string, attributes Value) (Declaration, []Verdict) {
	declared, verdicts := k.Decode(id, attributes)
	findings := Findings{Ref: declared.Ref, Attributes: attributes, Verdicts: verdicts}
	if v, ok := declared.Spec.(Validator); ok {
		v.Validate(&findings)
	}
	return declared, findings.Verdicts
}

// withoutNulls drops null attributes, which mean the same as absent ones.
func (t *Type) withoutNulls(v Value) Value {
	out := Value{Shape: v.Shape, Text: v.Text}
	if v.Shape != t.Shape {
		return v
	}
	for _, item := range v.Items {
		out.Items = append(out.Items, t.Elem.withoutNulls(item))
	}
	if len(v.Fields) > 0 {
		out.Fields = make([]Field, 0, len(v.Fields))
	}
	for _, f := range v.Fields {
		if t.Elem != nil {
			out.Fields = append(out.Fields, Field{f.Name, t.Elem.withoutNulls(f.Value)})
		} else if attr := t.Attr(f.Name); attr != nil && f.Value.Shape != Null {
			out.Fields = append(out.Fields, Field{attr.Name, attr.Type.withoutNulls(f.Value)})
		}
	}
	return out
}

type decoder struct {
	Findings
	links []Link
}

var shapeNames = map[Shape]string{Null: "null", String: "a string", Number: "a number", Bool: "true or false", List: "a list", Object: "an object"}

// value stores v in out, and reports whether it could.
func (d *decoder) value(t *Type, at string, v Value, out reflect.Value) bool {
	if v.Shape == Unknown {
		return false
	}
	if out.Kind() == reflect.Pointer {
		target := reflect.New(out.Type().Elem())
		ok := d.value(t, at, v, target.Elem())
		if ok {
			out.Set(target)
		}
		return ok
	}
	var err error
	switch {
	case v.Shape != t.Shape:
		err = mistake("is "+shapeNames[v.Shape], strings.TrimSuffix("Write "+shapeNames[t.Shape]+": "+t.Format, ": "))
	case len(v.Items)+len(v.Fields) > MaxItems:
		err = mistake(fmt.Sprintf("has more than %d entries", MaxItems), "Split it over several resources")
	case t.Shape == String:
		err = d.text(t, at, v.Text, out)
	case t.Shape == Number:
		err = decodeNumber(t, v.Text, out)
	case t.Shape == Bool:
		out.SetBool(v.Text == "true")
	case t.Shape == List:
		d.list(t, at, v, out)
	case t.Elem != nil:
		d.entries(t, at, v, out)
	default:
		d.object(t, at, v, out)
	}
	d.report(at, v, err)
	return err == nil
}

func (d *decoder) text(t *Type, at, text string, out reflect.Value) error {
	switch {
	case len(text) > MaxTextBytes:
		return mistake(fmt.Sprintf("is longer than %d bytes", MaxTextBytes), "Shorten it")
	case strings.ContainsRune(text, 0):
		return mistake("holds a NUL character", "Remove it")
	case len(t.Enum) > 0 && !slices.Contains(t.Enum, text):
		return mistake("is not an allowed value", Suggest(text, t.Enum))
	case t.Ref != "" && text == "":
		return mistake("is empty", "Write the id of a "+t.Ref+", or leave the attribute out")
	}
	if f, ok := out.Addr().Interface().(format); ok {
		return f.UnmarshalText([]byte(text))
	}
	if t.Ref != "" {
		d.links = append(d.links, Link{Attribute: at, To: Ref{Kind: t.Ref, ID: text}})
	}
	out.SetString(text)
	return nil
}

func decodeNumber(t *Type, text string, out reflect.Value) error {
	f, err := strconv.ParseFloat(text, 64)
	// A zero with a huge exponent is in range, but PostgreSQL cannot store it.
	if err != nil || len(text) > maxNumberBytes || f < t.Min || f > t.Max || (f == 0 && strings.ContainsAny(text, "eE")) {
		return mistake("is out of range", fmt.Sprintf("Write a number from %s to %s", Num(t.Min), Num(t.Max)))
	}
	switch {
	case !t.Whole:
		out.SetFloat(f)
	case f != math.Trunc(f):
		return mistake("has a fraction", "Write a whole number")
	default:
		out.SetInt(int64(f))
	}
	return nil
}

func (d *decoder) list(t *Type, at string, v Value, out reflect.Value) {
	items := reflect.MakeSlice(out.Type(), 0, len(v.Items))
	for i, item := range v.Items {
		elem := reflect.New(out.Type().Elem()).Elem()
		if d.value(t.Elem, fmt.Sprintf("%s[%d]", at, i), item, elem) {
			items = reflect.Append(items, elem)
		}
	}
	out.Set(items)
}

func (d *decoder) entries(t *Type, at string, v Value, out reflect.Value) {
	entries := reflect.MakeMapWithSize(out.Type(), len(v.Fields))
	for _, f := range v.Fields {
		key, elem := reflect.New(out.Type().Key()).Elem(), reflect.New(out.Type().Elem()).Elem()
		entry := Entry(at, f.Name)
		err := d.text(&Type{}, entry, f.Name, key)
		d.report(entry, Value{}, err)
		if d.value(t.Elem, entry, f.Value, elem) && err == nil {
			entries.SetMapIndex(key, elem)
		}
	}
	out.Set(entries)
}

// Entry is the attribute path of one key of a map.
func Entry(at, key string) string { return at + "[" + quote(key) + "]" }

func (d *decoder) object(t *Type, at string, v Value, out reflect.Value) {
	if at != "" {
		at += "."
	}
	for _, attr := range t.Attrs {
		member := v.Get(attr.Name)
		if member.Shape == Null {
			member = attr.Default
		}
		switch field := out.FieldByIndex(attr.index); {
		case member.Shape != Null:
			d.value(attr.Type, at+attr.Name, member, field)
		case attr.Required:
			d.Invalid(at+attr.Name, member, "is required", "Set it")
		case field.Kind() == reflect.Struct:
			d.object(attr.Type, at+attr.Name, Obj(), field) // for the defaults inside it
		}
	}
	for _, f := range v.Fields {
		if t.Attr(f.Name) == nil {
			names := make([]string, len(t.Attrs))
			for i, attr := range t.Attrs {
				names[i] = attr.Name
			}
			d.Invalid(at+clip(f.Name), f.Value, "is not a known attribute", Suggest(f.Name, names))
		}
	}
}
